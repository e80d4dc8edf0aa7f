package provider

import (
	"context"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"google.golang.org/protobuf/proto"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/provider/wire"
)

// diagnosed is a response that carries diagnostics, as nearly all do.
type diagnosed interface {
	proto.Message
	GetDiagnostics() []*wire.Diagnostic
}

// exchange makes a call, and turns the diagnostics of its response into warnings and an error.
func exchange(ctx context.Context, to conn, c call, request proto.Message, response diagnosed) ([]string, error) {
	if err := to.invoke(ctx, c, request, response); err != nil {
		return nil, err
	}
	if deferrable, ok := response.(interface{ GetDeferred() *wire.Deferred }); ok && deferrable.GetDeferred() != nil {
		return nil, failure(nextReportBug, "the provider deferred %s, which it was not allowed to do", c)
	}
	return diagnose(response.GetDiagnostics())
}

func diagnose(diagnostics []*wire.Diagnostic) (warnings []string, err error) {
	var problems []string
	for _, diagnostic := range diagnostics {
		if diagnostic.GetSeverity() == wire.Diagnostic_WARNING {
			warnings = append(warnings, message(diagnostic))
		} else {
			problems = append(problems, message(diagnostic))
		}
	}
	if problems != nil {
		err = failure("Remove the cause that the provider names, then try again.", "%s", strings.Join(problems, "\n"))
	}
	return warnings, err
}

// message joins the attribute, summary and detail of a diagnostic.
func message(diagnostic *wire.Diagnostic) string {
	var parts []string
	for _, part := range []string{spell(diagnostic.GetAttribute()), diagnostic.GetSummary(), diagnostic.GetDetail()} {
		if strings.TrimSpace(part) != "" {
			parts = append(parts, part)
		}
	}
	if parts == nil {
		return "the provider reported a problem and gave no reason"
	}
	return strings.Join(parts, ": ")
}

// spell writes an attribute's path as a specification would.
func spell(path *wire.AttributePath) string {
	var spelt addr.Addr
	for _, step := range path.GetSteps() {
		switch step := step.GetSelector().(type) {
		case *wire.AttributePath_Step_AttributeName:
			spelt = spelt.Field(step.AttributeName)
		case *wire.AttributePath_Step_ElementKeyString:
			spelt = spelt.Field(step.ElementKeyString)
		case *wire.AttributePath_Step_ElementKeyInt:
			spelt = spelt.Index(int(step.ElementKeyInt))
		}
	}
	return string(spelt)
}

func valuePath(path *wire.AttributePath) cty.Path {
	var out cty.Path
	for _, step := range path.GetSteps() {
		switch step := step.GetSelector().(type) {
		case *wire.AttributePath_Step_AttributeName:
			out = out.GetAttr(step.AttributeName)
		case *wire.AttributePath_Step_ElementKeyString:
			out = out.IndexString(step.ElementKeyString)
		case *wire.AttributePath_Step_ElementKeyInt:
			out = out.IndexInt(int(step.ElementKeyInt))
		}
	}
	return out
}
