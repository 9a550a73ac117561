cmake_minimum_required(VERSION 3.16)
project(stage1_blocking C)
include(../.cmake/stage.cmake)

add_stage(1 OWN fetcher/blocking_fetch.c fetcher/blocking_fetch.h)
