cmake_minimum_required(VERSION 3.16)
project(stage3_ioloop C)
include(../.cmake/stage.cmake)

add_stage(3
  PROGRAM main.c
  FETCHER batch.c batch.h fetch.c fetch.h program.c program.h support/lookup.c support/lookup.h
  LIBRARY ioloop.c ioloop.h callbacks.c callbacks.h task.h timeouts.c timeouts.h waker.c waker.h
          support/trace_task.c support/trace_task.h)
