// Expressions as Python writes them.

#ifndef IRTRACE_IR_GRAPH_EXPR_TEXT_H_
#define IRTRACE_IR_GRAPH_EXPR_TEXT_H_

#include <string>
#include <string_view>

#include "irtrace/ir/graph/expr.h"
#include "irtrace/ir/graph/spelling.h"

namespace irtrace::ir {

using SpellSymbol = std::string (*)(std::string_view name);

// "past + seq", "height % 8 == 0". It is "?" if it is unknown or has a fresh symbol.
std::string ToString(Expr expr, SpellSymbol spell = SpellWord);

// The name with an underscore for each byte that Python allows in none.
std::string PythonName(std::string_view name);

// Reads what ToString writes, and SymPy's floor(a/b), ceiling(a/b), Min, Max and Mod, which
// exporters write. Unknown if the text is no such expression.
Expr ParseExpr(std::string_view text, ExprPool& pool);

// What a model means by a dim's name: an expression if it plainly is one, and else a symbol.
Expr ExprOfDimName(std::string_view name, ExprPool& pool);

}  // namespace irtrace::ir

#endif  // IRTRACE_IR_GRAPH_EXPR_TEXT_H_
