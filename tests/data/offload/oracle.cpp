// Calls LLVM's offloading library on the module at standard input, and prints the result.
//
//   oracle openmp|cuda|hip|sycl|entry SUFFIX 0|1 IMAGE...
//
// The switch is "relocatable" for OpenMP, and "surfaces and textures" for CUDA and HIP.
#include "llvm/Frontend/Offloading/OffloadWrapper.h"
#include "llvm/Frontend/Offloading/Utility.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;
using namespace llvm::offloading;

int main(int argc, char **argv) {
  ExitOnError check;
  LLVMContext context;
  SMDiagnostic diagnostic;
  auto module = parseIRFile("-", diagnostic, context);
  StringRef kind = argv[1], suffix = argv[2];
  bool on = *argv[3] == '1';
  std::vector<ArrayRef<char>> images;
  for (int i = 4; i < argc; i++) {
    auto *file = check(errorOrToExpected(MemoryBuffer::getFile(argv[i]))).release();
    images.emplace_back(file->getBufferStart(), file->getBufferSize());
  }
  if (kind == "openmp")
    check(wrapOpenMPBinaries(*module, images, getOffloadEntryArray(*module), suffix, on));
  else if (kind == "cuda")
    check(wrapCudaBinary(*module, images[0], getOffloadEntryArray(*module), suffix, on));
  else if (kind == "hip")
    check(wrapHIPBinary(*module, images[0], getOffloadEntryArray(*module), suffix, on));
  else if (kind == "sycl")
    check(wrapSYCLBinaries(*module, images[0], {"-O2", "-lm"}));
  else
    emitOffloadingEntry(*module, object::OFK_HIP, module->getNamedValue("first"), "m", 4, 17, 8,
                        module->getNamedValue("second"));
  module->print(outs(), nullptr);
}
