# Run with -P: has NVCC build SOURCE into OUTPUT.fatbin and OUTPUT.ptx.
execute_process(COMMAND ${NVCC} --list-gpu-code OUTPUT_VARIABLE listed COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[0-9]+" archs "${listed}")
list(SORT archs COMPARE NATURAL)
list(GET archs 0 oldest)

set(targets -gencode arch=compute_${oldest},code=compute_${oldest})
foreach(arch IN LISTS archs)
  list(APPEND targets -gencode arch=compute_${arch},code=sm_${arch})
endforeach()
# Drivers before CUDA 12.4 cannot unpack what later toolkits compress.
set(nvcc ${NVCC} -Wno-deprecated-gpu-targets ${SOURCE})
execute_process(COMMAND ${nvcc} -fatbin ${targets} -Xfatbin -compress=false -o ${OUTPUT}.fatbin
                COMMAND_ERROR_IS_FATAL ANY)

# A driver refuses PTX whose version it does not know, whatever the PTX holds. The kernels need nothing after
# CUDA 9.0 and Maxwell, so a copy says so, and ptxas confirms it.
execute_process(COMMAND ${nvcc} -ptx -arch=compute_${oldest} -o ${OUTPUT}.ptx COMMAND_ERROR_IS_FATAL ANY)
file(READ ${OUTPUT}.ptx ptx)
string(REGEX REPLACE "\\.version [0-9.]+\n\\.target sm_[0-9]+" ".version 6.0\n.target sm_50" ptx "${ptx}")
file(WRITE ${OUTPUT}.ptx "${ptx}")
execute_process(COMMAND ${NVCC} -Wno-deprecated-gpu-targets -cubin -arch=sm_${oldest} ${OUTPUT}.ptx -o ${OUTPUT}.cubin
                COMMAND_ERROR_IS_FATAL ANY)
