# Debian's own libgc programs, not rebuilt, on the drop-in. The jobs are those of bench/clients.
if(NOT TARGET winnow_gc)
    return()
endif()

set(jobs ${PROJECT_SOURCE_DIR}/bench/clients)
add_library(pause_probe MODULE ${PROJECT_SOURCE_DIR}/bench/pause_probe.c)

# Further arguments are environment variables.
function(add_client_test name job)
    add_test(NAME clients.${name}
        COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check
            ${jobs} ${job} $<TARGET_FILE_DIR:winnow_gc> $<TARGET_FILE:pause_probe>)
    set_tests_properties(clients.${name} PROPERTIES LABELS clients ENVIRONMENT "${ARGN}")
endfunction()

foreach(client asy crystal-compiler crystal-program ecl guile neko nix poke w3m)
    add_client_test(${client} ${client})
    add_client_test(${client}.verify ${client} WINNOW_VERIFY=1)
    add_client_test(${client}.pause ${client} WINNOW_PAUSE=2ms)
    add_client_test(${client}-2 ${client}-2)
endforeach()
