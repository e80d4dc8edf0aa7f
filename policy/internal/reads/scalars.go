package reads

import (
	"encoding/json"
	"math/big"
	"regexp"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/literal"
	"cuelang.org/go/cue/token"
)

// scalarOf converts a document's scalar to the form that compute uses.
func scalarOf(data any) (any, bool) {
	switch data := data.(type) {
	case nil, bool, string:
		return data, true
	case json.Number:
		return wholeNumber(string(data))
	}
	return nil, false
}

func literalValue(x *ast.BasicLit) (any, bool) {
	switch x.Kind {
	case token.NULL:
		return nil, true
	case token.TRUE, token.FALSE:
		return x.Kind == token.TRUE, true
	case token.INT:
		return wholeNumber(x.Value)
	case token.STRING:
		isBytes := strings.HasPrefix(strings.TrimLeft(x.Value, "#"), "'")
		if text, err := literal.Unquote(x.Value); err == nil && !isBytes {
			return text, true
		}
	}
	return nil, false
}

// wholeNumber reads plain decimal digits. Other spellings are left to CUE.
func wholeNumber(text string) (any, bool) {
	if n, ok := new(big.Int).SetString(text, 10); ok {
		return n, true
	}
	return nil, false
}

// operate applies a binary operator to scalars of one kind.
func operate(op token.Token, left, right any) (any, bool) {
	switch left := left.(type) {
	case bool:
		if right, ok := right.(bool); ok {
			return operateOnBools(op, left, right)
		}
	case string:
		if right, ok := right.(string); ok {
			return operateOnStrings(op, left, right)
		}
	case *big.Int:
		if right, ok := right.(*big.Int); ok {
			return compare(op, left.Cmp(right))
		}
	}
	if (left == nil || right == nil) && (op == token.EQL || op == token.NEQ) {
		return (left == right) == (op == token.EQL), true
	}
	return nil, false
}

func operateOnBools(op token.Token, left, right bool) (any, bool) {
	switch op {
	case token.LAND:
		return left && right, true
	case token.LOR:
		return left || right, true
	case token.EQL, token.NEQ:
		return (left == right) == (op == token.EQL), true
	}
	return nil, false
}

func operateOnStrings(op token.Token, left, right string) (any, bool) {
	switch op {
	case token.ADD:
		return left + right, true
	case token.MAT, token.NMAT:
		matches, err := regexp.MatchString(right, left)
		if err != nil {
			return nil, false
		}
		return matches == (op == token.MAT), true
	}
	return compare(op, strings.Compare(left, right))
}

func compare(op token.Token, order int) (any, bool) {
	switch op {
	case token.EQL:
		return order == 0, true
	case token.NEQ:
		return order != 0, true
	case token.LSS:
		return order < 0, true
	case token.LEQ:
		return order <= 0, true
	case token.GTR:
		return order > 0, true
	case token.GEQ:
		return order >= 0, true
	}
	return nil, false
}
