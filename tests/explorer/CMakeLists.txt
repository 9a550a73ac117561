# The explorer of thread orders. docs/explorer.md describes it.

set(IOLOOP_EXPLORE "" CACHE INTERNAL "")
if(NOT TARGET stage3_library)
  return()
endif()

add_library(explorer STATIC search.c threads.c print.c memory_hooks.c call_hooks.c library_hooks.c)
target_include_directories(explorer PUBLIC . PRIVATE ../fake_clock)
target_link_libraries(explorer PUBLIC harness_kit fault stage3_library ${CMAKE_DL_LIBS})
target_compile_options(explorer PRIVATE -O2)
find_program(CMAKE_ADDR2LINE addr2line)
target_compile_definitions(explorer PRIVATE "ADDR2LINE=\"${CMAKE_ADDR2LINE}\"")

# IOLOOP_EXPLORE holds the options with which code is compiled, but not linked, for the explorer. It
# is empty where the explorer cannot work, and explore() then skips its test.
function(find_explore_options)
  include(CheckCSourceCompiles)
  set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
  set(CMAKE_REQUIRED_FLAGS "-fsanitize=thread -Werror")
  check_c_source_compiles("int number;" IOLOOP_CAN_EXPLORE)
  if(IOLOOP_CAN_EXPLORE AND NOT IOLOOP_INSTRUMENT AND NOT CMAKE_CROSSCOMPILING)
    set(flags -fsanitize=thread -O0 -g -DEXPLORED)
    intercept(flags __tsan memcpy memmove)
    intercept(flags explored malloc calloc realloc free
      pipe read write recv send close poll eventfd_read eventfd_write
      pthread_mutex_lock pthread_mutex_trylock pthread_mutex_unlock pthread_mutex_timedlock
      pthread_spin_lock pthread_spin_trylock pthread_spin_unlock pthread_once
      pthread_rwlock_rdlock pthread_rwlock_wrlock pthread_rwlock_unlock
      sem_init sem_wait sem_trywait sem_post sem_destroy
      pthread_cond_wait pthread_cond_timedwait pthread_cond_signal pthread_cond_broadcast
      pthread_create pthread_join pthread_detach sched_yield usleep nanosleep clock_nanosleep
      mtx_lock mtx_trylock mtx_unlock cnd_wait cnd_signal cnd_broadcast call_once
      thrd_create thrd_join thrd_detach thrd_yield thrd_sleep
      selector_select_observed ioloop_add_callback_named)
    set(IOLOOP_EXPLORE ${flags} CACHE INTERNAL "")
  endif()
endfunction()
find_explore_options()

if(3 IN_LIST IOLOOP_STAGES)
  add_executable(mini_orders_test mini_scenes.c)
  target_include_directories(mini_orders_test PRIVATE "${IOLOOP_ROOT}/${IOLOOP_STAGE_3}")
  target_compile_options(mini_orders_test PRIVATE ${IOLOOP_EXPLORE})
  target_link_libraries(mini_orders_test PRIVATE explorer)
  register_unit_test(3 mini_orders default)
endif()

if(IOLOOP_EXPLORE)
  list(JOIN IOLOOP_EXPLORE " " options)
  set(harness "${IOLOOP_ROOT}/tests/harness")
  configure_file(explore.sh "${IOLOOP_BIN}/explore" @ONLY)
endif()
