package cli

import (
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/cmd/internal/render"
	"github.com/plangate/plangate/engine"
)

// showOptions says in what form a plan is shown.
type showOptions struct{ full, markdown, mermaid, tofuJSON, sensitive bool }

func (a *app) showCommand() *cobra.Command {
	var options showOptions
	cmd := &cobra.Command{
		Use:     "show PLAN_ID [ADDR] | FILE",
		Short:   "Show a stored plan for review, or a plan file",
		Example: "plangate show plan-3f9a1c2e\nplangate show plan-3f9a1c2e web\nplangate show change.plan --markdown",
		Args:    arguments(1, 2),
		RunE:    a.served(func(s *session, args []string) error { return s.show(args[0], args[1:], options) }),
	}
	flags := cmd.Flags()
	addFullFlag(cmd, &options.full)
	addSensitiveFlag(flags, &options.sensitive)
	flags.BoolVar(&options.markdown, "markdown", false, "write the review as Markdown, for a pull request")
	flags.BoolVar(&options.mermaid, "mermaid", false, "draw the changes as a Mermaid flowchart")
	flags.BoolVar(&options.tofuJSON, "tofu-json", false, "write the plan as tofu show -json does, with secrets masked")
	return cmd
}

func (s *session) show(name string, addrs []string, options showOptions) error {
	if s.json && (options.markdown || options.mermaid) {
		return usageError(s.cmd, "--json cannot be combined with --markdown or --mermaid")
	}
	isFile, err := s.isPlanFile(name)
	if err != nil {
		return err
	}
	if options.tofuJSON {
		return s.showTofuJSON(name, isFile, addrs, options)
	}
	doc, err := s.loadPlan(name, isFile, addrs, options.sensitive)
	if err != nil {
		return err
	}
	full := options.full || len(addrs) > 0
	switch {
	case s.json:
		return s.printJSON(doc)
	case options.markdown && options.mermaid:
		return s.print(s.style.Markdown(doc, full) + "\n```mermaid\n" + render.Mermaid(doc) + "```\n")
	case options.markdown:
		return s.print(s.style.Markdown(doc, full))
	case options.mermaid:
		return s.print(render.Mermaid(doc))
	case isFile:
		return s.print(s.style.PlanFile(doc))
	case len(addrs) > 0:
		return s.print(s.style.Changes(doc))
	default:
		return s.print(s.style.Review(doc, full) + s.style.Next(doc))
	}
}

func (s *session) showTofuJSON(name string, isFile bool, addrs []string, options showOptions) error {
	if options.markdown || options.mermaid || len(addrs) > 0 {
		return usageError(s.cmd, "--tofu-json shows a whole plan, and takes no address, --markdown or --mermaid")
	}
	request := engine.TofuJSONRequest{PlanID: name, ShowSensitive: options.sensitive}
	if isFile {
		request = engine.TofuJSONRequest{File: name, ShowSensitive: options.sensitive}
	}
	caller := s.caller
	caller.Progress = func(note engine.Event) { _, _ = fmt.Fprintln(s.stderr, note.Message) }
	data, err := s.service.TofuJSON(s.ctx, caller, request)
	if err != nil {
		return err
	}
	return s.printJSONLine(json.RawMessage(data))
}

func (s *session) loadPlan(name string, isFile bool, addrs []string, sensitive bool) (doc *engine.Document, err error) {
	request := engine.ShowPlanRequest{PlanID: name, Addr: optional(addrs), ShowSensitive: sensitive}
	switch {
	case !isFile:
		doc, err = s.service.ShowPlan(s.ctx, s.caller, request)
	case len(addrs) > 0:
		err = usageError(s.cmd, "a plan file is shown whole; an address goes with a stored plan's id")
	default:
		doc, err = s.engine.ShowPlanFile(s.ctx, s.caller, name, sensitive)
	}
	return s.renamed(doc), err
}
