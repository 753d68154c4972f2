// The editing workloads with LLVM's API; src/editing.rs does the same work with irena. Include it after `timed`.
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Linker/Linker.h"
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
    LLVMContext C;
    SMDiagnostic err;
    work(parseAssembly(text, err, C));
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
  // Every instruction's result is replaced by a copy of the instruction: in one sweep on irena's side, then one by one.
  for (const char *name : {"replace-uses", "replace-uses-singly"})
    onFreshModule([&](std::unique_ptr<Module> M) {
      std::vector<std::pair<Instruction *, Instruction *>> pairs;
      for (Function &F : *M)
        for (Instruction &I : instructions(F))
          if (!I.getType()->isVoidTy() && !I.isTerminator()) {
            pairs.emplace_back(&I, I.clone());
            pairs.back().second->insertBefore(I.getIterator());
          }
      timed(name, [&] { for (auto [old, copy] : pairs) old->replaceAllUsesWith(copy); });
    });
}
