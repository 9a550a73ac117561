cmake_minimum_required(VERSION 3.16)
project(stage5_autoreload C)
include(../.cmake/stage.cmake)

add_stage(5
  PROGRAM main.c
  LIBRARY autoreload.c autoreload.h restart.c restart.h watch.c watch.h
          support/handover.c support/handover.h support/image.c support/image.h)
