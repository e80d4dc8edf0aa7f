package cue

import (
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/literal"
	cueload "cuelang.org/go/cue/load"
)

// SystemVariables returns the present values of CUE's system variables, for Input.System.
func (Language) SystemVariables() map[string]string {
	variables := map[string]string{}
	for name, variable := range cueload.DefaultTagVars() {
		value, _ := variable.Func() // One that the system cannot tell is left out.
		if lit, ok := value.(*ast.BasicLit); ok {
			variables[name] = lit.Value
			if text, err := literal.Unquote(lit.Value); err == nil {
				variables[name] = text
			}
		}
	}
	return variables
}
