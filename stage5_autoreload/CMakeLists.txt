cmake_minimum_required(VERSION 3.16)
project(stage5_autoreload C)
include(../.cmake/stage.cmake)

add_stage(5)
