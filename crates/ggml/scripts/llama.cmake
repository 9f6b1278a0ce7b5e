# Shortens the checks' build of llama.cpp. The kernels and the scheduler, which are what is timed, stay optimised.
function(shorten_build)
    foreach(target llama llama-common cpp-httplib llama-bench-impl llama-completion-impl mtmd server-context
            llama-server-impl)
        target_compile_options(${target} PRIVATE -O0)
    endforeach()
    # It draws billions of random numbers.
    target_compile_options(test-backend-ops PRIVATE -O1)
    foreach(target llama llama-common)
        target_precompile_headers(${target} PRIVATE <algorithm> <chrono> <filesystem> <fstream> <functional> <map>
            <memory> <mutex> <regex> <set> <sstream> <string> <thread> <unordered_map> <unordered_set> <vector>)
    endforeach()
endfunction()
cmake_language(DEFER CALL shorten_build)
