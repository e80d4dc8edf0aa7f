// Package reads finds which parts of a plan document a policy looks at.
//
// CUE cannot tell: to it {"$unknown": true} is a struct that simply differs from "0777", and a
// misspelt field is a new field. So this package follows the policy's syntax the way the
// evaluator would, through references, comprehensions, patterns and unification, but computes
// only simple conditions. Where it cannot compute one it follows both outcomes, so it may
// report a read that does not happen, and never misses one that does.
//
// Survey does this once against the document's shape. It finds misspelt names even in rules
// that no plan has triggered yet, and learns which fields can be left out of the evaluation.
// Trace does it against one document, and finds the reads of unknown and secret values,
// and the attributes that a rule for one type looks for in vain.
package reads
