include(support/programs.cmake)

# Every file in products/, host/, emulator/ and gpu/ is a test. The files of a group are one translation unit, so put a
# new file beside those that multiply the same types. A file that is in no group is compiled alone.
#
# SANITIZE: AddressSanitizer and UBSan instrument its CPU code in every build.
# RAW_POINTERS: it reaches memory without the emulator, so `./run test --all` has AddressSanitizer instrument it.
# ASSEMBLE: it has kernels that no other target has, so nvcc compiles it in full even with no GPU to build for.
group(float products/float products/batches products/strategies products/gemv products/far_apart products/triangles products/solve
      host/planning gpu/runtime gpu/streams gpu/memory gpu/iterations)
group(split_float products/split_float products/fused products/semirings products/tune products/triangle_engines)
group(split_double products/split_double products/split_double_guard)
group(16_bits products/half products/bf16 products/engines products/thin_mma products/small_batch)
group(8_bits products/int8 products/fp8 products/scratch products/int32 products/extremes products/wide_results)
group(wide products/tf32 products/double products/complex products/contraction products/streamed
      products/pinned_matrix)
group(tiles products/tiles products/warp_mma products/warpgroup_mma products/epilogue)
group(flexible_wgmma products/flexible_wgmma products/combine products/batch_invariant)
group(structured products/grouped products/block_scaled products/quantize products/structured_engines products/structured_calls
      emulator/structured_on_older_gpus gpu/grouped_runtime)
group(four_bit products/quantized products/quantized_epilogues products/quantized_weights products/checkpoints)
group(older_gpus emulator/older_gpus emulator/superseded emulator/bank_conflicts)
group(own_kernels RAW_POINTERS ASSEMBLE products/own_kernels products/copies gpu/instructions emulator/analysis emulator/faults
      emulator/hopper_faults emulator/planted_bugs emulator/pdl emulator/unseen)
group(operations RAW_POINTERS products/operations products/interop products/broadcasts products/reductions products/softmax)
group(host SANITIZE host/access host/at_exit host/bench host/lifetimes host/matrix host/reference host/residues host/tuner)
add_ungrouped_files()

# The other GPU tests share the GPU. These watch its free memory or its speed, and these need 9 GiB each.
set_tests_properties(gpu.first_call gpu.tune PROPERTIES RUN_SERIAL ON)
set_tests_properties(gpu.runtime gpu.far_apart PROPERTIES RESOURCE_LOCK gpu_memory)

# In every build, AddressSanitizer must see an emulated kernel read past the end of an allocation.
add_test(NAME emulator.overrun COMMAND emulator_tests --no-skip --test-case=overrun*)
set_tests_properties(emulator.overrun PROPERTIES PASS_REGULAR_EXPRESSION "AddressSanitizer: heap-buffer-overflow")

tilemat_add_folders(package) # that one is a user's project
include(package/tests.cmake)

find_program(python python3 NO_CACHE)
if(python)
    add_test(NAME structure COMMAND ${python} -B ${CMAKE_CURRENT_SOURCE_DIR}/structure/test_structure.py)
    add_test(NAME links COMMAND ${python} -B ${CMAKE_CURRENT_SOURCE_DIR}/structure/test_links.py)
    add_test(NAME plot COMMAND ${python} -B ${CMAKE_CURRENT_SOURCE_DIR}/plot/test_plot.py)
    set_tests_properties(plot PROPERTIES SKIP_RETURN_CODE 77)
    add_test(NAME compare_tuned COMMAND ${python} -B ${CMAKE_CURRENT_SOURCE_DIR}/tune/test_compare.py)
endif()
