package policy

import (
	"strconv"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
)

func (j *judgement) readAnswers(value cue.Value) {
	const reasons = `a struct of reasons, such as {web: "replaces the server"}`
	j.readAnswer(value, autoApproveField, "true or false", j.readAutoApprove)
	j.readAnswer(value, minApprovalsField, "a whole number, at least 1", j.readMinApprovals)
	j.readAnswer(value, requireApprovalField, reasons, j.readReasons)
	rounds, err := value.LookupPath(cue.MakePath(cue.Str(hoistedField))).List()
	for err == nil && rounds.Next() {
		j.readAnswer(rounds.Value(), requireApprovalField, reasons, j.readReasons)
	}
}

// readAnswer gives a field to read, which reports whether it is what is wanted.
func (j *judgement) readAnswer(value cue.Value, name, wanted string, read func(cue.Value) bool) {
	field := value.LookupPath(cue.MakePath(cue.Str(name)))
	if field.Exists() && !read(field) && !j.undecided {
		j.problems = append(j.problems, findingAt(field.Pos(), name+" must be "+wanted))
	}
}

func (j *judgement) readAutoApprove(field cue.Value) bool {
	approve, err := field.Bool()
	j.result.AutoApprove = approve
	return err == nil
}

func (j *judgement) readMinApprovals(field cue.Value) bool {
	least, err := field.Int64()
	if err != nil || least < 1 {
		return false
	}
	j.result.MinApprovals = max(j.result.MinApprovals, int(least))
	return true
}

func (j *judgement) readReasons(field cue.Value) bool {
	members, err := field.Fields()
	valid := err == nil && field.Kind() == cue.StructKind
	for valid && members.Next() {
		reason, err := members.Value().String()
		if err != nil {
			valid = j.undecided
			reason = "the policy asks for approval"
		}
		j.requireApproval(Finding{Path: members.Selector().Unquoted(), Message: reason})
	}
	return valid
}

func (j *judgement) requireApproval(reason Finding) {
	j.result.Requirements = append(j.result.Requirements, reason)
	j.result.RequireApproval = append(j.result.RequireApproval, reason.String())
}

// highestMinApprovals returns the largest number written under min_approvals anywhere in the policy.
func highestMinApprovals(file *ast.File) int {
	highest := 1
	ast.Walk(file, func(node ast.Node) bool {
		if field := fieldNamed(node, minApprovalsField); field != nil {
			highest = max(highest, writtenNumber(field.Value))
		}
		return true
	}, nil)
	return highest
}

// writtenNumber returns the whole number that an expression is, or refers to by plain names, or else 0.
func writtenNumber(node ast.Node) int {
	for seen := map[ast.Node]bool{}; node != nil && !seen[node]; {
		seen[node] = true
		switch x := node.(type) {
		case *ast.Ident:
			node = x.Node
		case *ast.LetClause:
			node = x.Expr
		case *ast.BasicLit:
			n, _ := strconv.Atoi(x.Value)
			return n
		}
	}
	return 0
}
