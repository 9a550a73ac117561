cmake_minimum_required(VERSION 3.16)
project(stage2_selector C)
include(../.cmake/stage.cmake)

add_stage(2
  PROGRAM main.c fetch.c fetch.h
  FETCHER nonblocking.c nonblocking.h support/roster.c support/roster.h
  LIBRARY selector.c selector.h backend.h backend_poll.c backend_epoll.c backend_select.c
          backend_kqueue.c support/trace.c support/trace.h)
