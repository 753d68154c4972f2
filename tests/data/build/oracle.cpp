// What LLVM's own library does for the builder's tests: `oracle MODE < input`.
#include "llvm/ADT/StringExtras.h"
#include "llvm/AsmParser/Parser.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/TargetParser/Triple.h"
using namespace llvm;

// Each line is a triple.
void triples(StringRef Input) {
  for (StringRef Line : split(Input.trim(), '\n')) {
    Triple T(Line);
    outs() << Line << ' ' << Triple::getArchTypeName(T.getArch()) << ' '
           << Triple::getObjectFormatTypeName(T.getObjectFormat()) << ' ' << T.computeDataLayout() << '\n';
  }
}

// Each function is one instruction on constants and a `ret`, which gets what the instruction folds to.
void fold(Module &M) {
  ConstantFolder Folder;
  for (Function &F : M) {
    if (F.empty()) continue;
    Instruction &I = F.front().front();
    SmallVector<Value *> Op(I.operands());
    Value *V;
    if (auto *X = dyn_cast<BinaryOperator>(&I))
      V = isa<OverflowingBinaryOperator>(X)
              ? Folder.FoldNoWrapBinOp(X->getOpcode(), Op[0], Op[1], X->hasNoUnsignedWrap(), X->hasNoSignedWrap())
              : Folder.FoldBinOp(X->getOpcode(), Op[0], Op[1]);
    else if (auto *X = dyn_cast<UnaryOperator>(&I)) V = Folder.FoldUnOpFMF(X->getOpcode(), Op[0], {});
    else if (auto *X = dyn_cast<CastInst>(&I)) V = Folder.FoldCast(X->getOpcode(), Op[0], I.getType());
    else if (auto *X = dyn_cast<CmpInst>(&I)) V = Folder.FoldCmp(X->getPredicate(), Op[0], Op[1]);
    else if (auto *X = dyn_cast<GetElementPtrInst>(&I))
      V = Folder.FoldGEP(X->getSourceElementType(), Op[0], ArrayRef(Op).drop_front(), X->getNoWrapFlags());
    else if (auto *X = dyn_cast<ShuffleVectorInst>(&I)) V = Folder.FoldShuffleVector(Op[0], Op[1], X->getShuffleMask());
    else if (auto *X = dyn_cast<ExtractValueInst>(&I)) V = Folder.FoldExtractValue(Op[0], X->getIndices());
    else if (auto *X = dyn_cast<InsertValueInst>(&I)) V = Folder.FoldInsertValue(Op[0], Op[1], X->getIndices());
    else if (isa<SelectInst>(I)) V = Folder.FoldSelect(Op[0], Op[1], Op[2]);
    else if (isa<ExtractElementInst>(I)) V = Folder.FoldExtractElement(Op[0], Op[1]);
    else V = Folder.FoldInsertElement(Op[0], Op[1], Op[2]);
    if (V) I.replaceAllUsesWith(V);
  }
  outs() << M;
}

// Declares each of the module's intrinsics anew, from its ID and overload types alone.
// Their names come with a leading underscore, which keeps the parser from upgrading or correcting them.
void redeclare(Module &M) {
  Module Fresh("", M.getContext());
  for (Function &F : M) {
    SmallVector<Type *> Overloads;
    Intrinsic::ID ID = Intrinsic::lookupIntrinsicID(F.getName().drop_front());
    if (!Intrinsic::isOverloaded(ID) || Intrinsic::getIntrinsicSignature(ID, F.getFunctionType(), Overloads))
      Intrinsic::getOrInsertDeclaration(&Fresh, ID, Overloads);
  }
  outs() << Fresh;
}

// The same calls as in tests/support/helpers.rs, on the same skeleton.
void helpers(Module &M) {
  LLVMContext &C = M.getContext();
  Function *F = M.getFunction("f"), *Callee = M.getFunction("callee");
  BasicBlock *Entry = &F->front(), *Normal = Entry->getNextNode(), *Unwind = Normal->getNextNode();
  Entry->getTerminator()->eraseFromParent();
  C.setDiscardValueNames(true);
  IRBuilder<> B(Entry);
  auto A = [&](unsigned I) -> Value * { return F->getArg(I); };
  Value *P = A(0), *Q = A(1), *N = A(2), *X = A(3), *Ints = A(4), *Floats = A(5), *Mask = A(6), *Ptrs = A(7),
        *Scalable = A(8), *Managed = A(9), *Cond = A(10);
  Type *I32 = B.getInt32Ty(), *I64 = B.getInt64Ty(), *V4F = Floats->getType();
  Type *Pair = StructType::get(I32, B.getPtrTy());
  MDNode *Note = M.getNamedMetadata("note")->getOperand(0);

  B.CreateVScale(I64);
  for (auto Count : {ElementCount::getFixed(4), ElementCount::getScalable(0), ElementCount::getScalable(1),
                     ElementCount::getScalable(4)})
    B.CreateFreeze(B.CreateElementCount(I32, Count));
  B.CreateTypeSize(I64, TypeSize::getScalable(16));
  for (Type *T : {Ints->getType(), (Type *)ScalableVectorType::get(I32, 2), (Type *)ScalableVectorType::get(B.getInt1Ty(), 4)})
    B.CreateFreeze(B.CreateStepVector(T));

  AAMDNodes AA;
  AA.NoAlias = Note;
  B.CreateMemSet(P, B.getInt8(0), 64, MaybeAlign());
  B.CreateMemSet(P, B.getInt8(255), N, Align(1), true, AA);
  B.CreateMemSetInline(P, Align(8), B.getInt8(1), N);
  B.CreateElementUnorderedAtomicMemSet(P, B.getInt8(1), 32, Align(8), 4);
  B.CreateMemCpy(P, Align(4), Q, MaybeAlign(), 16);
  B.CreateMemCpyInline(P, MaybeAlign(), Q, Align(2), N, true);
  B.CreateElementUnorderedAtomicMemCpy(P, Align(4), Q, Align(8), N, 4);
  B.CreateMemMove(P, MaybeAlign(), Managed, MaybeAlign(), N);
  B.CreateElementUnorderedAtomicMemMove(P, Align(4), Q, Align(8), N, 2);

  B.CreateAddReduce(Ints); B.CreateMulReduce(Ints); B.CreateAndReduce(Ints); B.CreateOrReduce(Ints);
  B.CreateXorReduce(Ints); B.CreateIntMaxReduce(Ints, true); B.CreateIntMinReduce(Ints, true);
  B.CreateIntMaxReduce(Ints); B.CreateIntMinReduce(Ints);
  B.CreateFPMaxReduce(Floats); B.CreateFPMinReduce(Floats);
  B.CreateFPMaximumReduce(Floats); B.CreateFPMinimumReduce(Floats);
  B.CreateFAddReduce(X, Floats); B.CreateFMulReduce(ConstantFP::get(X->getType(), 1), Floats);

  Value *Slot = B.CreateAlloca(Pair);
  B.CreateLifetimeStart(Slot); B.CreateLifetimeEnd(Slot);
  B.CreateInvariantStart(P); B.CreateInvariantStart(P, B.getInt64(8));
  B.CreateThreadLocalAddress(M.getNamedValue("tls"));
  B.CreateAssumption(Cond);
  B.CreateAssumption(B.getTrue(), {OperandBundleDef("nonnull", ArrayRef(P))});
  B.CreateAlignmentAssumption(M.getDataLayout(), P, 16);
  B.CreateAlignmentAssumption(M.getDataLayout(), P, N, N);
  B.CreateDereferenceableAssumption(P, B.getInt64(8));
  B.CreateNoAliasScopeDeclaration(Note);

  B.CreateMaskedLoad(V4F, P, Align(4), Mask); B.CreateMaskedLoad(V4F, P, Align(1), Mask, Floats);
  B.CreateMaskedStore(Ints, P, Align(16), Mask);
  B.CreateMaskedGather(V4F, Ptrs, Align(4)); B.CreateMaskedGather(V4F, Ptrs, Align(4), Mask, Floats);
  B.CreateMaskedScatter(Ints, Ptrs, Align(4)); B.CreateMaskedScatter(Ints, Ptrs, Align(4), Mask);
  B.CreateMaskedExpandLoad(V4F, P, MaybeAlign(), Mask); B.CreateMaskedExpandLoad(V4F, P, Align(8), Mask, Floats);
  B.CreateMaskedCompressStore(Ints, P, MaybeAlign(), Mask); B.CreateMaskedCompressStore(Ints, P, Align(8), Mask);

  Instruction *Token = B.CreateGCStatepointCall(7, 0, Callee, ArrayRef(N), ArrayRef<Value *>(), ArrayRef(Managed));
  B.CreateGCResult(Token, I32); B.CreateGCRelocate(Token, 0, 0, Managed->getType());
  B.CreateGCStatepointCall(8, 4, Callee, 1, ArrayRef(N), ArrayRef<Use>(), std::nullopt, {});
  B.CreateGCGetPointerBase(Managed); B.CreateGCGetPointerOffset(Managed);

  B.CreateUnaryIntrinsic(Intrinsic::ctpop, B.getInt32(3));
  B.CreateBinaryIntrinsic(Intrinsic::smax, B.getInt64(1), N);
  B.CreateIntrinsic(Intrinsic::ctlz, {I64}, {N, B.getFalse()});
  B.CreateIntrinsic(I32, Intrinsic::fptosi_sat, {X});
  B.CreateMinNum(X, X); B.CreateMaxNum(X, X); B.CreateMinimum(X, X); B.CreateMaximum(X, X);
  B.CreateMinimumNum(X, X); B.CreateMaximumNum(X, X); B.CreateCopySign(X, X);
  B.CreateFMA(X, X, X); B.CreateLdexp(X, B.getInt32(2));
  B.CreateLaunderInvariantGroup(P); B.CreateStripInvariantGroup(Managed);
  B.CreateStackRestore(B.CreateStackSave());

  for (Value *V : {Ints, Scalable}) {
    B.CreateVectorReverse(V); B.CreateVectorSplice(V, V, 1); B.CreateVectorSplice(V, V, -1);
    B.CreateVectorInterleave({V, V}); B.CreateVectorInterleave({V, V, V, V, V, V, V});
  }
  B.CreateVectorSplat(4, X); B.CreateVectorSplat(ElementCount::getScalable(2), N);
  B.CreateInsertVector(Scalable->getType(), Scalable, B.CreateExtractVector(V4F, Scalable, uint64_t(0)), uint64_t(4));
  B.CreateShuffleVector(Ints, {3, -1});
  B.CreatePreserveArrayAccessIndex(ArrayType::get(I32, 4), P, 1, 2, Note);
  B.CreatePreserveUnionAccessIndex(P, 1, Note);
  B.CreatePreserveStructAccessIndex(Pair, P, 1, 2, nullptr);
  B.createIsFPClass(Floats, fcNan);

  B.CreateLoad(I64, B.CreateStructGEP(Pair, Slot, 1)); B.CreateStore(Floats, B.CreatePtrAdd(P, B.getInt64(8)));
  B.CreateAtomicRMW(AtomicRMWInst::Add, P, N, MaybeAlign(), AtomicOrdering::Acquire);
  B.CreateAtomicCmpXchg(P, N, B.getInt64(0), MaybeAlign(), AtomicOrdering::SequentiallyConsistent, AtomicOrdering::Monotonic);
  B.CreateNSWNeg(N); B.CreateNot(Ints); B.CreateIsNull(P); B.CreatePtrToAddr(Ptrs);
  B.CreateLogicalAnd(Cond, Cond); B.CreateLogicalOr(Mask, Mask);
  B.CreateZExtOrTrunc(N, I32); B.CreateSExtOrTrunc(Cond, I32); B.CreateFPCast(X, B.getDoubleTy());
  B.CreatePointerCast(P, Managed->getType());

  FastMathFlags Nnan, Ninf;
  Nnan.setNoNaNs(); Ninf.setNoInfs();
  B.setFastMathFlags(Nnan);
  B.setDefaultFPMathTag(M.getNamedMetadata("accuracy")->getOperand(0));
  B.CreateFDiv(X, X); B.CreateFNeg(X); B.CreateSelect(Cond, X, X); B.CreateFPExt(X, B.getDoubleTy()); B.CreateAdd(N, N);
  B.CreateUnaryIntrinsic(Intrinsic::sqrt, X, Ninf);
  B.CreateMaskedLoad(V4F, P, Align(4), Mask); B.CreateVectorReverse(Scalable); B.createIsFPClass(X, fcInf);
  B.setDefaultFPMathTag(nullptr);
  B.CreateFCmpOLT(X, X);

  B.setIsFPConstrained(true);
  B.CreateFAdd(X, X); B.CreateFPToSI(X, I32); B.CreateSIToFP(B.getInt32(1), B.getFloatTy());
  B.clearFastMathFlags();
  B.setDefaultConstrainedRounding(RoundingMode::TowardZero); B.setDefaultConstrainedExcept(fp::ebIgnore);
  B.CreateFCmpOLT(X, X); B.CreateFCmpS(CmpInst::FCMP_UGE, X, X); B.CreateMinNum(X, X); B.CreateFMA(X, X, X);
  B.CreateMemSet(P, B.getInt8(0), 1, Align(2)); B.CreateCall(Callee, {N});
  B.setIsFPConstrained(false);

  B.CreateGCStatepointInvoke(9, 0, Callee, Normal, Unwind, ArrayRef(N), ArrayRef(N), {});
  outs() << M;
}

int main(int, char **Args) {
  StringRef Mode = Args[1];
  auto Input = std::move(*MemoryBuffer::getSTDIN());
  if (Mode == "triples") return triples(Input->getBuffer()), 0;
  LLVMContext C;
  SMDiagnostic Error;
  auto M = parseAssembly(*Input, Error, C);
  if (!M) return Error.print("oracle", errs()), 1;
  (Mode == "fold" ? fold : Mode == "helpers" ? helpers : redeclare)(*M);
}
