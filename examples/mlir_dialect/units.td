include "mlir/IR/OpBase.td"

def Units_Dialect : Dialect {
  let name = "units";
  let cppNamespace = "units";
  let summary = "Numbers with a unit of measurement";
}

def MeasureOp : Op<Units_Dialect, "measure"> {
  let summary = "A number of some unit";
  let arguments = (ins F64Attr:$amount, StrAttr:$unit);
  let results = (outs F64);
  let assemblyFormat = "$amount $unit attr-dict";
  let hasVerifier = 1;
}

def AddOp : Op<Units_Dialect, "add"> {
  let summary = "The sum of two numbers of one unit";
  let arguments = (ins F64:$left, F64:$right);
  let results = (outs F64);
  let assemblyFormat = "$left `,` $right attr-dict";
}
