// The SPIR-V back end's prepare-functions pass, by itself. Include it after `timed`.
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Pass.h"
#include "llvm/Target/TargetMachine.h"

// The back end's own headers are not installed.
namespace llvm {
class SPIRVTargetMachine;
ModulePass *createSPIRVPrepareFunctionsPass(const SPIRVTargetMachine &);
} // namespace llvm

static void timeSpirv(MemoryBufferRef text) {
  LLVMInitializeSPIRVTargetInfo(); LLVMInitializeSPIRVTarget(); LLVMInitializeSPIRVTargetMC();
  size_t functions = 0;
  for (int run = 0; run < 3; run++) {
    LLVMContext C;
    SMDiagnostic err;
    auto M = parseAssembly(text, err, C);
    std::string problem;
    auto *target = TargetRegistry::lookupTarget(M->getTargetTriple(), problem);
    std::unique_ptr<TargetMachine> machine(target->createTargetMachine(M->getTargetTriple(), "", "", {}, std::nullopt));
    M->setDataLayout(machine->createDataLayout());
    std::unique_ptr<ModulePass> pass(createSPIRVPrepareFunctionsPass(reinterpret_cast<SPIRVTargetMachine &>(*machine)));
    timed("spirv", [&] { pass->runOnModule(*M); });
    functions = M->size();
  }
  row("functions", functions, "functions");
}
