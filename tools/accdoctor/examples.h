#pragma once

namespace accdoctor {

inline constexpr const char* kFirstSteps = R"(Start with the command that fails:
  accdoctor run -- make                               runs any build or program, and explains its failure

Or with what you have:
  accdoctor -- gfortran main.o kernels.o -o app       a link command: is it sound, and what repairs it?
  accdoctor build/                                    a build directory: each of its links
  accdoctor app                                       a program or a library: will it load?
  accdoctor --log build.log                           a saved log; or: make 2>&1 | accdoctor
)";

// What each --help ends with.

inline constexpr const char* kExamples = R"(Examples:
  accdoctor fix -- gfortran main.o kernels.o -o app   try a repair, and confirm it
  accdoctor fix --diff build/                         one patch that repairs a whole build
  accdoctor record -- make                            note its steps, so that check and fix can read them
  accdoctor --python python3 solver                   will Python import it?
  accdoctor why libmpi app                            which file is loaded for it, and why
  accdoctor --gpu sm_90 app                           will its kernels run on that GPU?
  accdoctor probe -- ./app                            do they really run there?
  accdoctor link-line main.o kernels.o -o app         the commands that link these files
  accdoctor suggest-bind --lang fortran kernels.o     call its device functions from OpenACC
  accdoctor inspect --symbols kernels.o               what is in it, host and device side
  accdoctor inspect install/                          which GPUs and drivers each file serves
  accdoctor snapshot --output good.json app           one file to keep, or to mail to a support desk
  accdoctor diff good.json app                        what has changed since
  accdoctor explain missing-runtime                   a rule's page; an undefined symbol works too
  accdoctor help fix                                  the options of a subcommand

Exit status: 0 sound, 1 broken, 2 could not do the job, 3 a probe found no GPU, 4 undecided.)";

inline constexpr const char* kCheckExamples = R"(Examples:
  accdoctor check -- nvcc main.o kernels.o -o app     check this link, and run it in a temporary directory
  accdoctor check --predict -- nvcc main.o -o app     the same from its files, without running it
  accdoctor check --gpu sm_90 app libsolver.so        will they load, and run on that GPU?
  accdoctor check build/                              each target of a CMake, Meson or Ninja build
  accdoctor check install/                            each program and library in a directory
  accdoctor check --log build.log                     a saved build or run log
  accdoctor check build --format sarif --output a.sarif
  accdoctor check build --baseline known.json --update-baseline

Exit status: 0 sound, 1 broken, 2 could not do the job or nothing was checked, 4 undecided.)";

inline constexpr const char* kRunExamples = R"(Examples:
  accdoctor run -- make -j8
  accdoctor run -- ./app input.nml
  make FC="accdoctor run -- gfortran"
  cmake -B build -DCMAKE_CXX_LINKER_LAUNCHER="accdoctor;run;--"

The report goes to standard error, and only after a failure.
Exit status: the command's; 127 if it is not found, 126 if it cannot be started.)";

inline constexpr const char* kRecordExamples = R"(Examples:
  accdoctor record -- make -k -j8                     then: accdoctor check .  or: accdoctor fix --diff .
  accdoctor record -- pip install --no-build-isolation .
  accdoctor record --format sarif --output a.sarif -- make

The report goes to standard error. In text it is printed only for a fault.
Exit status: the build's; 127 if it is not found, 126 if it cannot be started, 2 if it cannot be recorded.)";

inline constexpr const char* kFixExamples = R"(Examples:
  accdoctor fix -- gfortran main.o kernels.o -o app           try the repair in a temporary directory
  accdoctor fix --apply -- gfortran main.o kernels.o -o app   and run it for real if it works
  accdoctor fix --probe -- g++ -shared sort.o -o libsort.so   and try it on the GPU
  accdoctor fix --diff build/ >repair.patch                   one patch for a whole build

Exit status: 0 sound, 1 broken, 2 could not do the job, 3 --probe found no GPU, 4 undecided.)";

inline constexpr const char* kProbeExamples = R"(Examples:
  accdoctor probe                                 saxpy and sort on each GPU of this machine
  accdoctor probe libsolver.so --call self_test   load it, look up its kernels, and call a function
  accdoctor probe -- ./app input.nml              run it, and see whether a kernel ran on the GPU
  accdoctor probe --recipe --lang fortran         do these compilers get OpenACC and CUDA to work together?
  accdoctor probe --recipe --build-only r         on a login node; then, on a GPU node: --run r
  accdoctor probe --launcher "srun -N 64"         find the node that differs

Exit status: 0 pass, 1 fail, 2 could not do the job, 3 no GPU, 4 undecided.)";

inline constexpr const char* kWhyExamples = R"(Examples:
  accdoctor why app                                   the tree of its libraries
  accdoctor why libmpi app                            who needs it, which copy is taken, and which are not
  accdoctor why MPI_Init app                          who calls it, and which library answers
  accdoctor why libgomp -- mpif90 main.o -o app       the same for a link, which is not run

Exit status: 0, 1 if the name or a file for it is not found, 2 could not do the job.)";

inline constexpr const char* kLineExamples = R"(Examples:
  accdoctor link-line main.o libkernels.a -o app
  accdoctor link-line --driver mpicc --shared solver.o -o libsolver.so
  accdoctor link-line --format cmake main.o kernels.o

Exit status: 0 no fault is known, 1 a fault that no link command repairs, 2 could not do the job.)";

inline constexpr const char* kBindExamples = R"(Examples:
  accdoctor suggest-bind kernels.o
  accdoctor suggest-bind --lang fortran --name scale kernels.o
  accdoctor suggest-bind --module launchers kernels.o > launchers.f90

Exit status: 0 each name has a callable suggestion, 1 one has none, 2 could not do the job.)";

inline constexpr const char* kInspectExamples = R"(Examples:
  accdoctor inspect libsolver.so                its producer, libraries and device images
  accdoctor inspect --symbols kernels.o         its symbols too, host and device side
  accdoctor inspect --gpu sm_90 app             which image that GPU would run
  accdoctor inspect --gpu A100,H100 install/    which of its files run on those GPUs
  accdoctor inspect ticket.json                 the machine and the libraries in a snapshot

Exit status: 0, or 2 for a file that cannot be read.)";

inline constexpr const char* kSnapshotExamples = R"(Examples:
  accdoctor snapshot --output good.json app                  while it works; later: accdoctor diff good.json app
  accdoctor snapshot --output ticket.json -- nvcc a.o b.o    to mail; at the desk: accdoctor check ticket.json
  accdoctor snapshot install/ > install.json

Exit status: 0 it was written, whatever its verdict; 2 could not do the job.)";

inline constexpr const char* kDiffExamples = R"(Examples:
  accdoctor diff good.json app              what has changed since the snapshot
  accdoctor diff old/bin/app new/bin/app    two programs, with all that they load
  accdoctor diff --gpu H100 1.4/ 1.5/       two installs, for that GPU

Exit status: 0 no difference, 1 a difference, 2 could not do the job.)";

inline constexpr const char* kExplainExamples = R"(Examples:
  accdoctor explain
  accdoctor explain missing-runtime
  accdoctor explain __pgi_uacc_enter   the rule that this undefined symbol points to

Exit status: 0, or 2 for a rule that does not exist.)";

}  // namespace accdoctor
