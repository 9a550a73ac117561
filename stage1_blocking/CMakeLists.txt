cmake_minimum_required(VERSION 3.16)
project(stage1_blocking C)
include(../.cmake/stage.cmake)

add_stage(1
  PROGRAM main.c fetch.c fetch.h
  FETCHER resolve.c resolve.h
          support/options.c support/options.h support/output.c support/output.h
          support/response.c support/response.h support/spool.c support/spool.h support/status.h
          support/streams.c support/streams.h support/string_list.c support/string_list.h
          support/transfer.c support/transfer.h support/url.c support/url.h
          support/url_list.c support/url_list.h
  LIBRARY support/clock.c support/clock.h support/grow.h support/text.h)
