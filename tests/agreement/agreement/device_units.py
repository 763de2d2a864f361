"""The pool's CUDA and OpenACC units. They are few, since nvcc takes over a second for each."""
from .units import OFFLOAD_TARGET, Language, Unit, edits

SCALE = "__device__ float dev_scale(float);\n"
OFFSET = 'extern "C" __device__ int dev_offset(int);\n'
NORM = "namespace geo { __device__ double dev_norm(const double *); }\n"
TABLE = "extern __device__ int dev_table[4];\n"
SQUARE = "inline __noinline__ __device__ int square(int v) { return v * v; }\n"
DEAD = "__device__ int dev_retired(int);\n__device__ int dead(int v) { return dev_retired(v); }\n"
FILL = "template <class T> __global__ void dev_fill(T *p)"


def _cuda(name: str, provides: str, source: str, needs: str = "", wants: str = "rdc",
          **twists: tuple[str, str]) -> Unit:
    return Unit(name, "cu", source, provides, tuple(needs.split()), frozenset(["cudart", "stdc++", *wants.split()]),
                edits(source, twists))


def _launcher(step: str, declares: str, kernel: str, host: str = "") -> str:
    return (f"{declares}__global__ void {step}_kernel(int *p) {{ {kernel} }}\n"
            f'extern "C" int {step}(int x) {{ {step}_kernel<<<1, 1>>>(nullptr); {host} return x; }}\n')


def cuda_units() -> list[Unit]:
    unlinked = ('extern "C" ', "")
    return [
        _cuda("advect_gpu", "advect", _launcher("advect", SCALE, "*p = dev_scale(*p);"), "dev_scale",
              mangled=unlinked, body=("*p = ", "p[1] = ")),
        _cuda("coarsen_gpu", "coarsen", _launcher(
            "coarsen", SCALE + OFFSET + TABLE + SQUARE, "*p = dev_scale(dev_offset(square(*p))) + dev_table[1];"),
            "dev_scale dev_offset dev_table", prototype=("dev_offset(int)", "dev_offset(double)")),
        _cuda("erode_gpu", "erode", _launcher("erode", "__global__ void dev_child(int *);\n",
                                              "dev_child<<<1, 1>>>(p);"), "dev_child", "rdc cudadevrt"),
        _cuda("gather_gpu", "gather", _launcher("gather", FILL + ";\n" + SQUARE, "*p = square(*p);",
                                                "dev_fill<int><<<1, 1>>>(nullptr);"), "dev_fill"),
        _cuda("invert_gpu", "invert", _launcher(
            "invert", NORM + DEAD, "*p = geo::dev_norm((double *)p);"), "dev_norm",
            revived=("*p = ", "*p = dead(*p) + "),
            address_taken=("__global__", "__device__ int (*hook)(int) = dead;\n__global__")),
        _cuda("kick_gpu", "kick", _launcher(
            "kick", OFFSET + TABLE + 'extern "C" int march(int);\n__device__ int (*action)(int) = dev_offset;\n',
            "*p = action(*p);", "cudaMemcpyToSymbol(dev_table, &x, sizeof x); x = march(x);"),
            "dev_offset dev_table march", size=("[4]", "[2]")),
        _cuda("march_gpu", "march", _launcher("march", "", "*p = 1;"), wants="", mangled=unlinked),
        _cuda("orient_gpu", "orient", _launcher(
            "orient", FILL + ' { *p = 2; }\nextern "C" int relax(int);\n', "*p = 1;",
            "dev_fill<int><<<1, 1>>>(nullptr); x = relax(x);"), "relax", wants="",
            declared_only=(" { *p = 2; }", ";")),
        _cuda("scale", "dev_scale", OFFSET + "__device__ float dev_scale(float v) { return dev_offset(v) * 2; }\n",
              "dev_offset", signature=("(float v)", "(double v)"), host_only=(
                  "__device__ float dev_scale(float v) { return dev_offset(v)", "float dev_scale(float v) { return v")),
        _cuda("scale_both", "dev_scale", "__host__ __device__ float dev_scale(float v) { return v * 3; }\n",
              unmangled=("__host__", 'extern "C" __host__'), result=("float dev", "double dev")),
        _cuda("offset", "dev_offset", 'extern "C" __device__ int dev_offset(int v) { return v + 1; }\n',
              mangled=unlinked, prototype=("(int v)", "(int v, int w)"), static=('extern "C"', "static")),
        _cuda("norm", "dev_norm", TABLE + (
            "namespace geo { __device__ double dev_norm(const double *v) { return *v * dev_table[0]; } }\n"),
            "dev_table", namespace=("geo", "geometry")),
        _cuda("table", "dev_table", "__device__ int dev_table[4] = {1, 2, 3, 4};\n", size=("[4]", "[8]"),
              misspelt=("dev_table", "dev_tables"), constant=("__device__", "__constant__")),
        _cuda("child", "dev_child", "__global__ void dev_child(int *p) { *p = 5; }\n", signature=("int *", "long *")),
        _cuda("fill", "dev_fill", FILL + " { *p = 2; }\ntemplate __global__ void dev_fill<int>(int *);\n",
              signature=("<int>(int", "<float>(float")),
    ]


def _acc(name: str, language: Language, provides: str, source: str, needs: str = "", wants: str = "",
         modules: str = "", **twists: tuple[str, str]) -> Unit:
    runtime = ["gfortran"] if language == "f90" else []
    return Unit(name, language, source, provides, tuple(needs.split()), frozenset(["acc", *runtime, *wants.split()]),
                edits(source, twists), ("-O1", "-fopenacc", OFFLOAD_TARGET), modules=modules)


def _c_region(step: str, declares: str, term: str) -> str:
    return (f"{declares}int {step}(int x) {{\n  int sum = 0;\n#pragma acc parallel loop reduction(+:sum)\n"
            f"  for (int i = 0; i < x; i++) sum += {term};\n  return sum;\n}}\n")


def _fortran_region(step: str, declares: str, term: str) -> str:
    return (f"function {step}(x) result(r) bind(c)\n{declares}\ninteger, value :: x\ninteger :: r, i\nr = 0\n"
            f"!$acc parallel loop reduction(+:r)\ndo i = 1, x\nr = r + {term}\nend do\nend function\n")


def openacc_units() -> list[Unit]:
    routine = "#pragma acc routine seq\n"
    weight = routine + "int acc_weight(int);\n"
    declare = "#pragma acc declare create(acc_bias)\n"
    weight_interface = ("interface\ninteger function acc_weight(v) bind(c)\n!$acc routine seq\n"
                        "integer, value :: v\nend function\nend interface")
    physics = ("module acc_physics\ninteger :: gravity = 9\n!$acc declare copyin(gravity)\ncontains\n"
               "integer function force(v)\n!$acc routine seq\ninteger, value :: v\nforce = v * gravity\n"
               "end function\nend module\n")
    return [
        _acc("advect_acc", "c", "advect", _c_region("advect", "", "i")),
        _acc("coarsen_acc", "c", "coarsen", _c_region("coarsen", weight, "acc_weight(i)"), "acc_weight"),
        _acc("erode_acc", "c", "erode", _c_region("erode", "double cos(double);\n", "cos(i)"), wants="m offload-m"),
        _acc("gather_acc", "c", "gather", _c_region("gather", "extern int acc_bias;\n" + declare, "acc_bias"),
             "acc_bias"),
        _acc("invert_acc", "f90", "invert", _fortran_region("invert", "use acc_physics", "force(i) + gravity"),
             "acc_physics", modules=physics),
        _acc("kick_acc", "f90", "kick", _fortran_region("kick", weight_interface, "acc_weight(i)"), "acc_weight",
             callee_unbound=("(v) bind(c)", "(v)")),
        _acc("march_acc", "f90", "march", _fortran_region("march", "", "i"), unbound=(" bind(c)", "")),
        _acc("weight", "c", "acc_weight", routine + "int acc_weight(int v) { return 2 * v; }\n",
             host_only=(routine, ""), misspelt=("acc_weight", "acc_weights")),
        _acc("weight_f", "f90", "acc_weight", "integer function acc_weight(v) bind(c)\n!$acc routine seq\n"
             "integer, value :: v\nacc_weight = 3 * v\nend function\n",
             host_only=("!$acc routine seq\n", ""), unbound=(" bind(c)", "")),
        _acc("bias", "c", "acc_bias", "int acc_bias;\n" + declare, host_only=(declare, "")),
        _acc("physics", "f90", "acc_physics", physics, host_only=("!$acc", "!"),
             other_module=("acc_physics", "acc_physic")),
    ]
