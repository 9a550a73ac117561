# docs_tool keeps the Markdown pages true: a test for each page, and the target `docs` to refresh.
list(LENGTH IOLOOP_STAGES stage_count)
string(COMPARE EQUAL ${stage_count} 1 one_stage)
list(LENGTH IOLOOP_EXPLORE can_explore)

add_executable(docs_tool main.c commands.c diff.c links.c match.c page.c shell.c snippets.c source.c)
target_link_libraries(docs_tool PRIVATE harness_kit)
target_compile_definitions(docs_tool PRIVATE
  "DOCS_ROOT=\"${IOLOOP_ROOT}\"" "DOCS_BUILD=\"${IOLOOP_BUILD}\""
  DOCS_PARTIAL=$<OR:${one_stage},$<NOT:$<BOOL:${can_explore}>>> DOCS_SANITIZED=$<BOOL:${IOLOOP_SANITIZE}>)

add_executable(docs_tool_test tool_test.c)
target_link_libraries(docs_tool_test PRIVATE harness_kit)
add_dependencies(docs_tool_test docs_tool playground)
add_test(NAME docs.tool COMMAND docs_tool_test)
set_tests_properties(docs.tool PROPERTIES LABELS docs)

function(add_page_tests labels)
  foreach(page IN LISTS ARGN)
    string(REPLACE docs/README docs/index name "${page}")
    string(REGEX REPLACE "^docs/|\\.md$" "" name "${name}")
    string(REPLACE "/" "." name "docs.${name}")
    add_test(NAME "${name}" COMMAND docs_tool "${page}")
    set_tests_properties("${name}" PROPERTIES LABELS "${labels}" SKIP_RETURN_CODE 77)
  endforeach()
  set(pages ${pages} ${ARGN} PARENT_SCOPE)
endfunction()

# A stage that is built alone checks its own pages only.
set(pages)
foreach(stage IN LISTS IOLOOP_STAGES)
  set(folder "${IOLOOP_ROOT}/${IOLOOP_STAGE_${stage}}")
  file(GLOB found RELATIVE "${IOLOOP_ROOT}" CONFIGURE_DEPENDS "${folder}/*.md" "${folder}/*/*.md")
  add_page_tests("docs;stage${stage}" ${found})
endforeach()
if(NOT one_stage)
  file(GLOB top RELATIVE "${IOLOOP_ROOT}" CONFIGURE_DEPENDS
       "${IOLOOP_ROOT}/README.md" "${IOLOOP_ROOT}/CHANGELOG.md")
  file(GLOB_RECURSE found RELATIVE "${IOLOOP_ROOT}" CONFIGURE_DEPENDS "${IOLOOP_ROOT}/docs/*.md")
  add_page_tests(docs ${top} ${found})

  # On macOS the trace names another back end, and other descriptors. poll imitates that.
  add_test(NAME docs.trace.on_poll COMMAND docs_tool docs/trace.md)
  set_tests_properties(docs.trace.on_poll PROPERTIES
    LABELS docs SKIP_RETURN_CODE 77 ENVIRONMENT IOLOOP_BACKEND=poll)
endif()

if(pages)
  add_test(NAME docs.slow_commands COMMAND docs_tool --slow ${pages} CONFIGURATIONS full)
  set_tests_properties(docs.slow_commands PROPERTIES LABELS docs SKIP_RETURN_CODE 77)
  add_custom_target(docs COMMAND docs_tool --refresh ${pages} USES_TERMINAL VERBATIM)
  add_dependencies(docs everything)
endif()
