; Memory attributes, `strictfp` on calls, and AMD's promise about atomics.
declare void @none() readnone
declare void @reads(ptr nocapture readonly) argmemonly readonly
declare void @writes() inaccessiblemem_or_argmemonly writeonly
declare void @hidden() inaccessiblememonly
declare void @strict() strictfp

define float @lax(ptr %p, float %x) "amdgpu-unsafe-fp-atomics"="true" {
  call void @strict() readonly
  %sum = call float @llvm.experimental.constrained.sqrt.f32(float %x, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  %old = atomicrmw fadd ptr %p, float %sum seq_cst
  %count = atomicrmw add ptr %p, i32 1 seq_cst
  ret float %old
}

define void @careful(ptr %p) strictfp "amdgpu-unsafe-fp-atomics"="false" {
  call void @none() strictfp
  %old = atomicrmw fadd ptr %p, float 1.0 seq_cst
  ret void
}
