cmake_minimum_required(VERSION 3.16)
project(stage4_periodic C)
include(../.cmake/stage.cmake)

add_stage(4)
