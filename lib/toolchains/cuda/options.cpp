#include "toolchains/options.h"

namespace accdoctor {

namespace cuda_tables {

using enum Arity;
using enum Effect;

constexpr std::array kNvcc{
    OptionRow{"-o|--output-file", value, sets_output, Role::output},
    OptionRow{"-l|--library", attached, none, Role::library},
    OptionRow{"-L|--library-path", attached, reads, Role::library_folder},
    OptionRow{"-Xlinker|--linker-options", value, passes_on, Role::linker, Tool::linker},
    OptionRow{"-Xcompiler|--compiler-options", value, passes_on, Role::host_options, Tool::compiler},
    OptionRow{"-Xnvlink|--nvlink-options", value, passes_on, Role::option, Tool::nvlink},
    OptionRow{"-Xptxas --ptxas-options -Xarchive --archive-options -Xcudafe -Xcicc -Xfatbin -Xnvvm", value,
              passes_on},
    OptionRow{"-optf|--options-file", value, holds_options},
    OptionRow{"-ccbin|--compiler-bindir -arbin|--archiver-binary", value, chooses_tool},
    OptionRow{"-I --include-path", attached, reads},
    OptionRow{"-isystem --system-include -include --pre-include -ldir --libdevice-directory -target-dir "
              "--target-directory",
              value, reads},
    OptionRow{"-D -U -O -m -t", attached},
    OptionRow{"-cudart|--cudart -cudadevrt|--cudadevrt -arch|--gpu-architecture -code|--gpu-code "
              "-gencode|--generate-code -x|--x --define-macro --undefine-macro --optimize --machine "
              "--threads -e --entries -std --std -rdc --relocatable-device-code -maxrregcount --maxrregcount "
              "-Werror --Werror -ftz --ftz -fmad --fmad -prec-* --prec-* -dopt --dopt -default-stream "
              "--default-stream -diag-* --diag-* -split-compile* --split-compile* -compress-mode "
              "--compress-mode -Ofc --Ofast-compile -opt-info --optimization-info -ftemplate-* --ftemplate-* "
              "-static-global-template-stub --static-global-template-stub "
              "-device-entity-has-hidden-visibility --device-entity-has-hidden-visibility "
              "-device-stack-protector --device-stack-protector -MT --dependency-target-name -frandom-seed "
              "--frandom-seed -sanitize --sanitize -hls --host-linker-script -brief-diag --brief-diagnostics "
              "-jtd --jump-table-density -qpp-config --qpp-config",
              value},
    OptionRow{"-dlto|--dlink-time-opt -shared|--shared -dlink|--device-link -nodlink|--no-device-link "
              "-G|--device-debug -c|--compile -dc|--device-c -lib|--lib -r|--relocatable-link -g --debug -w "
              "-v -pg -lineinfo -link -lto -ltoir -use_fast_math --use_fast_math -expt-* --expt-* "
              "-extended-lambda --extended-lambda -forward-unknown-* --forward-unknown-* -Wno-deprecated-* "
              "-Wreorder -Wdefault-stream-launch -Wmissing-launch-bounds -Wext-lambda-captures-this"},
    OptionRow{"-MF --dependency-output -odir --output-directory -keep-dir --keep-dir -time --time "
              "-fdevice-time-trace --fdevice-time-trace",
              value, leaves_files},
    OptionRow{"-MD -MMD -MP --generate-*dependencies-with-compile --generate-dependency-targets -keep --keep "
              "-save-temps --save-temps",
              flag, leaves_files},
    OptionRow{"-run --run", flag, runs_output},
    OptionRow{"-run-args --run-args", value, runs_output},
    OptionRow{"-clean --clean-targets", flag, uncontained},
};

// It shares the rest with nvcc.
constexpr std::array kNvlink{
    OptionRow{"-arch|--arch -host-ccbin|--host-ccbin -kernels-used|--kernels-used -variables-used "
              "--variables-used -cpu-arch --cpu-arch -ghls --gen-host-linker-script",
              value},
    OptionRow{"-nvvmpath|--nvvmpath -uidx --uidx-file", value, reads},
    OptionRow{
        "-ignore-host-info|--ignore-host-info -Werror|--warning-as-error -dlto|--dlto -lto|--link-time-opt"},
    OptionRow{"-register-link-binaries|--register-link-binaries -dot --dot-file", value, writes},
    OptionRow{"--Xptxas --Xnvvm", value, passes_on},
};

}  // namespace cuda_tables

std::span<const OptionRow> nvcc_options() { return cuda_tables::kNvcc; }

std::span<const OptionRow> nvlink_options() { return cuda_tables::kNvlink; }

}  // namespace accdoctor
