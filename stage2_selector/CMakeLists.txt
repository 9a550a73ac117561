cmake_minimum_required(VERSION 3.16)
project(stage2_selector C)
include(../.cmake/stage.cmake)

add_stage(2 OWN fetcher/selector_fetch.c fetcher/selector_fetch.h)
