#include "formats/python/source.h"
#include "harness/sandbox.h"

namespace accdoctor {
namespace {

class PythonImports : public Sandbox {
 protected:
  void SetUp() override {
    Sandbox::SetUp();
    run("environment");
    suffix = shell("env/bin/python -c 'import _imp; print(end=_imp.extension_suffixes()[0])'").out;
  }

  /// The rules for a module, having seen that the real import agrees.
  std::string judged(const std::string& module, const std::string& variables = "") {
    const Outcome real = shell(variables + " env/bin/python -B -c 'import " + module + "'");
    report = json_of("check", "--python env/bin/python " + module, real.status, variables);
    return loud_rules(report);
  }

  /// A replica of the layout of PyTorch's wheels, NVIDIA's and torchvision's.
  void install_framework() {
    run("library site/vendor/link/lib/libjit.so.13 jit_add_13 -;"
        "library site/vendor/sparse/lib/libsparse.so.13 sparse_solve jit_add_13 "
        "site/vendor/link/lib/libjit.so.13;"
        "library site/vendor/sparse/lib/boot_mpi.so.3 boot MPI_Init;"
        "library site/frame/lib/libframe.so frame_add sparse_solve site/vendor/sparse/lib/libsparse.so.13 "
        "'-Wl,--enable-new-dtags,-rpath,$ORIGIN/../../vendor/sparse/lib';"
        "extension site/frame/_C" +
        suffix +
        " frame_add site/frame/lib/libframe.so '-Wl,-rpath,$ORIGIN/lib';"
        "library site/vision/_C.so vision_nms frame_add site/frame/lib/libframe.so");
    write("site/frame/__init__.py",
          "import ctypes, glob, os\n"
          "for name in ['libjit.so.*']:\n"
          "    for path in glob.glob(os.path.dirname(__file__) + '/../vendor/*/lib/' + name):\n"
          "        ctypes.CDLL(path)\n"
          "from frame._C import *\n");
    write("site/vision/__init__.py", "import frame\nfrom . import extension\n");
    write("site/vision/extension.py",
          "import ctypes, os\nctypes.CDLL(os.path.join(os.path.dirname(__file__), '_C' + '.so'))\n");
    run("distribution vendor 13.0; distribution frame 2.11 vendor; distribution vision 0.26 'frame "
        "(==2.10)'");
  }

  std::string suffix;
  Json report;
};

TEST_F(PythonImports, TakeANameAFileOrAFolder) {
  run("extension site/mesh/_core" + suffix + " -; echo 'from . import _core' >site/mesh/__init__.py");
  EXPECT_EQ(judged("mesh"), "");
  run("extension site/mesh/_core" + suffix + " absent");
  EXPECT_EQ(judged("mesh"), "undefined-symbol");
  EXPECT_EQ(judged("mesh._core"), "undefined-symbol");
  for (const std::string& subject : Words{"site/mesh", "site/", "site/mesh/_core" + suffix})
    EXPECT_EQ(loud_rules(check("--python env/bin/python " + subject)), "undefined-symbol") << subject;
  // A package fails with what it imports.
  write("site/user.py", "import mesh\n");
  EXPECT_EQ(judged("user"), "undefined-symbol");
  write("site/user.py", "try:\n    import mesh\nexcept ImportError:\n    pass\n");
  EXPECT_EQ(judged("user"), "");
  EXPECT_EQ(judged("sys"), "");
}

TEST_F(PythonImports, RunNoCodeOfAnyPackage) {
  const std::string mark = "open('ran', 'w')\n";
  run("mkdir more shadow site/mesh; extension more/extra.so -");
  for (const char* name : {"site/mesh/__init__.py", "site/sitecustomize.py", "site.py", "os.py",
                           "shadow/site.py", "shadow/encodings.py", "shadow/noisy.py"})
    write(name, mark);
  write("site/more.pth", "import os; " + mark + path("more") + "\n");
  EXPECT_EQ(loud_rules(json_of("check", "--python env/bin/python mesh extra", 0,
                               "PYTHONPATH=shadow PYTHONWARNINGS=ignore::noisy.Warning")),
            "");
  EXPECT_NE(shell("test -e ran").status, 0);
}

TEST_F(PythonImports, AnotherTagIsNotSeen) {
  run("extension site/mesh.cpython-36m-x86_64-linux-gnu.so PyInt_AsLong");
  EXPECT_EQ(judged("mesh"), "python-mismatch");
  EXPECT_EQ(report.at("findings").size(), 1);
  EXPECT_THAT(report.dump(), HasSubstr("is built for Python 3.6"));
  run("extension site/mesh" + suffix + " -");
  EXPECT_EQ(judged("mesh"), "");
  EXPECT_EQ(loud_rules(check("--python env/bin/python site/")), "");
}

TEST_F(PythonImports, TheInterpreterDecidesOnItsApi) {
  run("extension mesh.abi3.so PyErr_Occurred");
  EXPECT_EQ(judged("mesh"), "");
  run("extension mesh.abi3.so PyString_FromString");
  EXPECT_EQ(judged("mesh"), "python-mismatch");
  EXPECT_EQ(loud_rules(check("$(realpath env/bin/python) mesh.abi3.so")), "python-mismatch");
  EXPECT_EQ(loud_rules(check("mesh.abi3.so")), "");
  run("env/bin/python -c 'import mesh' 2>log || true");
  EXPECT_EQ(loud_rules(check("--log log")), "python-mismatch");
}

TEST_F(PythonImports, TheEntryHasTheFilesName) {
  run("extension old.so -; mv old.so mesh" + suffix);
  EXPECT_EQ(judged("mesh"), "module-entry");
  EXPECT_THAT(report.dump(), HasSubstr("so it is the module old"));
  EXPECT_EQ(loud_rules(check("mesh" + suffix)), "module-entry");
  run("extension mesh" + suffix + " - -fvisibility=hidden");
  EXPECT_EQ(judged("mesh"), "module-entry");
  EXPECT_THAT(report.dump(), HasSubstr("keeps it private"));
  // setuptools gives a library for ctypes a module's name.
  run("library site/ops/_C" + suffix + " work -; touch site/ops/__init__.py");
  EXPECT_EQ(judged("ops"), "");
  write("site/ops/__init__.py", "from . import _C\n");
  EXPECT_EQ(judged("ops"), "module-entry");
}

TEST_F(PythonImports, ACompiledInitHasItsPackagesEntry) {
  run("extension mesh.so -; mkdir mesh; mv mesh.so mesh/__init__" + suffix);
  EXPECT_EQ(judged("mesh"), "");
  EXPECT_EQ(loud_rules(check("mesh/__init__" + suffix)), "");
  run("mv mesh grid");
  EXPECT_EQ(judged("grid"), "module-entry");
}

TEST_F(PythonImports, EveryPythonHasLibm) {
  run("extension mesh" + suffix + " fegetround -fno-builtin");
  EXPECT_EQ(judged("mesh"), "");
  EXPECT_EQ(loud_rules(check("mesh" + suffix)), "");
  run("library libplain.so work fegetround -fno-builtin");
  EXPECT_NE(loud_rules(check("libplain.so")), "");
}

TEST_F(PythonImports, OnlyThisSystemsModulesCanBeDamaged) {
  run("extension site/mesh/_core.so -; echo 'from . import _core' >site/mesh/__init__.py;"
      "echo other >site/mesh/_core.cpython-311-darwin.so; echo 'INPUT(-lm)' >site/mesh/libx.so");
  EXPECT_EQ(judged("mesh"), "");
  run("distribution mesh 1.0; : >site/mesh/_core.so;"
      "(cd site; python3 -m zipfile -c \"$OLDPWD/mesh-1.0-py3-none-any.whl\" mesh mesh-*info)");
  const Outcome outcome = shell("accdoctor --python env/bin/python mesh-1.0-py3-none-any.whl");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("any.whl/mesh/_core.so: the file is empty"));
}

TEST_F(PythonImports, ASnapshotTakesAModulesName) {
  install_framework();
  run("accdoctor snapshot --python env/bin/python --output s.json vision");
  EXPECT_EQ(loud_rules(json_of("check", "s.json", 0)), "");
  EXPECT_EQ(shell("accdoctor diff --python env/bin/python s.json vision").out, "No difference.\n");
  run("rm site/vendor/link/lib/libjit.so.13");
  EXPECT_THAT(shell("accdoctor diff --python env/bin/python s.json vision").out,
              HasSubstr("libjit.so.13: is no longer found"));
  EXPECT_EQ(shell("accdoctor snapshot --no-exec --python env/bin/python vision").status, 2);
}

TEST_F(PythonImports, WhatADependencyLoadsFirstIsThere) {
  install_framework();
  EXPECT_EQ(judged("vision"), "");
  for (const char* arguments : {"--python env/bin/python site/", "site/", "site/vision", "site/vision/_C.so"})
    EXPECT_EQ(loud_rules(json_of("check", arguments, 0)), "") << arguments;
  EXPECT_THAT(check("site/").dump(), HasSubstr("would not load without MPI_Init"));
  // The wheel's copy is loaded before the search begins.
  run("library toolkit/libjit.so.13 jit_add_12 -");
  EXPECT_EQ(judged("vision", "LD_LIBRARY_PATH=$PWD/toolkit"), "");
  run("rm site/vendor/link/lib/libjit.so.13");
  EXPECT_EQ(judged("vision"), "library-not-found");
}

TEST_F(PythonImports, ADependencyThatComesTooLateDoesNotHelp) {
  install_framework();
  run("extension site/audio/_core.so frame_add site/frame/lib/libframe.so");
  write("site/audio/__init__.py", "import frame\nfrom . import _core\n");
  EXPECT_EQ(judged("audio"), "");
  write("site/audio/__init__.py", "from . import _core\nimport frame\n");
  EXPECT_EQ(judged("audio"), "library-not-found");
  EXPECT_THAT(report.dump(), HasSubstr("import frame before it"));
}

TEST_F(PythonImports, WhatIsImportedOnDemandIsNoFaultOfItsPackage) {
  run("library away/libtensor.so.2 contract -; extension site/grid/_core.so -;"
      "extension site/grid/tensor.so contract away/libtensor.so.2; echo 'from . import _core' "
      ">site/grid/__init__.py");
  EXPECT_THAT(json_of("check", "--python env/bin/python grid", 4).dump(),
              HasSubstr("check grid.tensor itself"));
  EXPECT_EQ(judged("grid.tensor"), "library-not-found");
  EXPECT_THAT(report.dump(), HasSubstr("install the package that has libtensor.so.2"));
  // As mpi4py has one for each MPI.
  run("mv site/grid/tensor.so site/grid/tensor.one.abi3.so; extension site/grid/tensor.two.abi3.so -");
  EXPECT_EQ(judged("grid"), "");
  EXPECT_EQ(loud_rules(check("site/grid/tensor.one.abi3.so")), "library-not-found");
}

TEST_F(PythonImports, APackagesRunPathStartsFromItsOwnPlace) {
  run("library site/mesh.libs/libwork.so work -; extension site/mesh/_core.so work "
      "site/mesh.libs/libwork.so");
  EXPECT_EQ(judged("mesh._core"), "library-not-found");
  const std::string option = "'-Wl,-rpath,$ORIGIN/../mesh.libs'";
  EXPECT_THAT(report.dump(), HasSubstr(option));
  run("extension site/mesh/_core.so work site/mesh.libs/libwork.so " + option);
  EXPECT_EQ(judged("mesh._core"), "");
}

TEST_F(PythonImports, OnlyAGlobalLibraryOffersItsSymbols) {
  run("library site/mesh/libwork.so work -; extension site/mesh/_core.so work");
  for (const auto& [mode, rules] : {std::pair{"RTLD_GLOBAL", ""}, {"RTLD_LOCAL", "missing-library"}}) {
    write("site/mesh/__init__.py",
          fmt::format("import ctypes\nctypes.CDLL(__path__[0] + '/libwork.so', ctypes.{})\n"
                      "from . import _core\n",
                      mode));
    EXPECT_EQ(judged("mesh"), rules);
  }
}

TEST_F(PythonImports, AnotherReleaseOfTheFrameworkIsNamed) {
  install_framework();
  run("library site/vision/_C.so vision_nms frame_add_old -Wl,--no-as-needed site/frame/lib/libframe.so");
  EXPECT_EQ(judged("vision"), "framework-mismatch");
  EXPECT_THAT(report.dump(), testing::AllOf(HasSubstr("frame 2.11 lacks"), HasSubstr("frame (==2.10)"),
                                            HasSubstr("--no-build-isolation")));
  run("library old/libsparse.so.12 sparse_solve -; library site/vision/_C.so vision_nms sparse_solve "
      "old/libsparse.so.12");
  EXPECT_EQ(judged("vision"), "library-not-found");
  EXPECT_THAT(report.dump(), HasSubstr("vendor 13.0 has libsparse.so.13"));
}

TEST_F(PythonImports, AToolkitCanHideAWheelsLibrary) {
  install_framework();
  run("library toolkit/libsparse.so.13 sparse_older -");
  EXPECT_EQ(judged("frame", "LD_LIBRARY_PATH=$PWD/toolkit"), "library-not-found");
  EXPECT_THAT(report.dump(), HasSubstr("unset LD_LIBRARY_PATH"));
  // Where nothing leads to the wheel's copy, leaving the toolkit out would not do.
  run("rm toolkit/*; library toolkit/libjit.so.13 jit_add_12 -; echo 'from . import _C' "
      ">site/frame/__init__.py");
  EXPECT_EQ(judged("frame", "LD_LIBRARY_PATH=$PWD/toolkit"), "framework-mismatch");
  const std::string fix = report.at("findings").at(0).at("fixes").at(0).at("snippet");
  EXPECT_EQ(
      shell("export LD_LIBRARY_PATH=$PWD/toolkit; " + fix + "; env/bin/python -c 'import frame'").status, 0);
}

// The strings are those of NumPy's import_array().
TEST_F(PythonImports, NumPy2RefusesAModuleForNumPy1) {
  write("one.c", R"(const char* texts[] = {"numpy.core._multiarray_umath", "_ARRAY_API"};)");
  write("two.c", R"(const char* more = "numpy._core._multiarray_umath";)");
  run("mkdir site/numpy; distribution numpy 1.26.4; extension old.so - one.c; extension new.so - one.c "
      "two.c");
  EXPECT_EQ(loud_rules(check("--python env/bin/python old new")), "");
  run("rm -r site/numpy-*; distribution numpy 2.1.0");
  EXPECT_EQ(loud_rules(check("--python env/bin/python old")), "framework-mismatch");
  EXPECT_EQ(loud_rules(check("--python env/bin/python new")), "");
}

TEST_F(PythonImports, AWheelIsJudgedAsIfInstalled) {
  install_framework();
  const std::string wheel = "vision-0.26-py3-none-any.whl";
  const std::string pack = "(cd packed && ../env/bin/python -m zipfile -c ../" + wheel + " *)";
  run("mkdir packed; mv site/vision* packed; " + pack);
  EXPECT_EQ(loud_rules(json_of("check", "--python env/bin/python " + wheel, 0)), "");
  EXPECT_THAT(json_of("check", wheel, 4).dump(), HasSubstr("may come with frame"));
  run("library packed/vision/_C.so vision_nms frame_add_old -Wl,--no-as-needed site/frame/lib/libframe.so; " +
      pack);
  report = json_of("check", "--python env/bin/python " + wheel, 1);
  EXPECT_EQ(loud_rules(report), "framework-mismatch");
  EXPECT_EQ(report.at("findings").at(0).at("files").at(0), wheel + "/vision/_C.so");
  EXPECT_THAT(report.dump(), Not(HasSubstr(".accdoctor")));
  EXPECT_EQ(judged("frame"), "");
}

TEST_F(PythonImports, AWheelsNamesNeedNotBeAscii) {
  run("mkdir -p a-1.dist-info a/\u00e9; touch a-1.dist-info/METADATA; library a/\u00e9/e.so PyInit_e absent;"
      "env/bin/python -m zipfile -c a-1-py3-none-any.whl a a-1.dist-info");
  EXPECT_THAT(json_of("check", "a-1-py3-none-any.whl", 1).dump(), HasSubstr("a/\u00e9/e.so"));
}

TEST_F(PythonImports, AWheelsTagsMustSuit) {
  run("mkdir -p a-1.dist-info; touch a-1.dist-info/METADATA; env/bin/python -m zipfile -c a.zip "
      "a-1.dist-info");
  const std::string own = "cp" + split(suffix, '-').at(1);
  const std::string machine = split(suffix, '-').at(2);
  for (const auto& [tags, status] : std::map<std::string, int>{
           {fmt::format("{0}-{0}-manylinux_2_17_{1}.manylinux2014_{1}", own, machine), 0},
           {"cp36-abi3-linux_" + machine, 0},
           {"py2.py3-none-any", 0},
           {"cp399-abi3-linux_" + machine, 1},
           {"cp36-cp36m-linux_" + machine, 1},
           {fmt::format("{0}-{0}t-linux_{1}", own, machine), 1},
           {"py3-none-manylinux_2_99_" + machine, 1},
           {"py3-none-musllinux_1_2_" + machine, 1},
           {"py3-none-win_amd64", 1}}) {
    run("cp a.zip a-1-" + tags + ".whl");
    EXPECT_EQ(shell("accdoctor --python env/bin/python a-1-" + tags + ".whl").status, status) << tags;
  }
}

TEST_F(PythonImports, BadInputIsRefusedByName) {
  write("pack.py",
        "import zipfile\n"
        "for name, member in ('out', '../a.so'), ('plain', 'a.py'), ('huge', 'a.so'), ('bad', 'a.so'):\n"
        "    with zipfile.ZipFile(name + '.whl', 'w') as wheel:\n"
        "        wheel.writestr(member, 'text')\n"
        "        if name == 'bad': wheel.filelist[0].CRC = 1\n"
        "        if name == 'huge': wheel.filelist[0].file_size = 1 << 34\n"
        "        if name in ('bad', 'huge'): wheel.fp.seek(14); wheel.fp.write(bytes(12))\n");
  run("env/bin/python pack.py; head -c 50 plain.whl >cut.whl; mkfifo pipe.whl; mkdir tmp");
  for (const auto& [arguments, cause] : std::map<std::string, std::string>{
           {"out.whl", "out.whl: has the member ../a.so"},
           {"plain.whl", "plain.whl: not a wheel"},
           {"huge.whl", "huge.whl: unpacks to more than the limit"},
           {"bad.whl", "bad.whl: a damaged zip file"},
           {"cut.whl", "cut.whl: not a zip file"},
           {"pipe.whl", "pipe.whl: not a regular file"},
           {"--python env/bin/python absent", "absent: no such file, and no module"},
           {"--python env/bin/python", "--python needs"},
           {"--python env/bin/python --no-exec os", "--no-exec forbids"},
           {"--python false os", "false: does not answer as Python 3"},
           {"--python ./absent os", "./absent: --python finds no such program"}}) {
    const Outcome outcome = shell("TMPDIR=$PWD/tmp accdoctor check " + arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  }
  EXPECT_EQ(shell("ls -A tmp").out, "");
}

TEST(PythonSource, ImportsAreReadWithTheirCertainty) {
  Words found;
  for (const python::Import& statement :
       python::read_python_source("\xEF\xBB\xBF"
                                  "import a.b as c, d\r\n"
                                  "'''\nimport quoted\n'''\n"
                                  "from .. import (e,  # import no\n f as g)\n"
                                  "try: import h\n"
                                  "except ImportError:\n  from i \\\n import *\n"
                                  "x = 1; import j\n")
           .imports)
    found.push_back(statement.module + (statement.is_certain ? "" : "?"));
  EXPECT_EQ(join(found, " "), "a.b d .. ..e ..f h? i? j");
}

}  // namespace
}  // namespace accdoctor
