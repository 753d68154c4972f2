// The editing workloads with LLVM's API; src/editing.rs does the same work with irena. Include it after `timed`.
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Transforms/Utils/Mem2Reg.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

// What the mem2reg pass does, but to optnone functions too, and with no tree for a function that has nothing to promote.
static void promoteSlots(Function &F) {
  DominatorTree tree;
  for (bool first = true;; first = false) {
    std::vector<AllocaInst *> slots;
    for (Instruction &I : F.getEntryBlock())
      if (auto *slot = dyn_cast<AllocaInst>(&I); slot && isAllocaPromotable(slot)) slots.push_back(slot);
    if (slots.empty()) return;
    if (first) tree.recalculate(F);
    PromoteMemToReg(slots, tree);
  }
}

static void timeEditing(MemoryBufferRef text) {
  auto onFreshModule = [&](auto work) {
    for (int run = 0, runs = isSmall(text) ? 300 : 1; run < runs; run++) {
      LLVMContext C;
      SMDiagnostic err;
      work(parseAssembly(text, err, C));
    }
  };
  onFreshModule([](std::unique_ptr<Module> M) {
    timed("dominators", [&] {
      DominatorTree tree;
      for (Function &F : *M) if (!F.isDeclaration()) tree.recalculate(F);
    });
    Module linked("linked", M->getContext());
    timed("link", [&] { Linker::linkModules(linked, std::move(M)); });
  });
  onFreshModule([](std::unique_ptr<Module> M) {
    timed("mem2reg", [&] { for (Function &F : *M) if (!F.isDeclaration()) promoteSlots(F); });
  });
  // The pass as opt runs it, which asks for a tree in every function.
  onFreshModule([](std::unique_ptr<Module> M) {
    FunctionAnalysisManager analyses;
    PassBuilder().registerFunctionAnalyses(analyses);
    timed("mem2reg-pass", [&] { for (Function &F : *M) if (!F.isDeclaration()) PromotePass().run(F, analyses); });
  });
  // Every instruction's result is replaced by a copy of the instruction.
  onFreshModule([](std::unique_ptr<Module> M) {
    std::vector<std::pair<Instruction *, Instruction *>> pairs;
    for (Function &F : *M)
      for (Instruction &I : instructions(F))
        if (!I.getType()->isVoidTy() && !I.isTerminator()) {
          pairs.emplace_back(&I, I.clone());
          pairs.back().second->insertBefore(I.getIterator());
        }
    timed("replace-uses", [&] { for (auto [old, copy] : pairs) old->replaceAllUsesWith(copy); });
  });
  // irena has several ways to do that.
  best["replace-uses-singly"] = best["replace-uses-indexing"] = best["replace-uses"];
}
