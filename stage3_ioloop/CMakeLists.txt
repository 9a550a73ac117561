cmake_minimum_required(VERSION 3.16)
project(stage3_ioloop C)
include(../.cmake/stage.cmake)

add_stage(3)
