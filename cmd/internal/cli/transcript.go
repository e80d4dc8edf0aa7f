package cli

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/cmd/internal/render"
	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/transcripts"
)

func (a *app) transcriptCommand() *cobra.Command {
	return group("transcript", "Read and verify the record of every call and decision",
		"plangate transcript list --actor agent",
		a.transcriptListCommand(), a.transcriptShowCommand(), a.transcriptVerifyCommand())
}

func addTranscriptFlags(cmd *cobra.Command, request *engine.TranscriptRequest) {
	flags := cmd.Flags()
	flags.StringVar(&request.PlanID, "plan", "", "keep the entries about the plan with that `ID`")
	flags.StringVar(&request.Txn, "txn", "", "keep the entries about the transaction with that `ID`")
	flags.Uint64Var(&request.After, "after", 0, "skip the entries up to number `N`")
	flags.VarP((*countValue)(&request.Limit), "limit", "n", "keep only the newest `N`")
}

func (a *app) transcriptListCommand() *cobra.Command {
	var request engine.TranscriptRequest
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List entries, oldest first; --actor keeps one actor's",
		Example: "plangate transcript list --actor agent --limit 20\nplangate transcript list --json > audit.jsonl",
		Args:    arguments(0, 0),
		RunE: a.direct(func(s *session, _ []string) error {
			entries, err := s.transcript(request)
			if err != nil {
				return err
			}
			return s.printEntries(entries, render.TranscriptList)
		}),
	}
	addTranscriptFlags(cmd, &request)
	return cmd
}

func (a *app) transcriptShowCommand() *cobra.Command {
	var request engine.TranscriptRequest
	cmd := &cobra.Command{
		Use:     "show [ACTOR|PLAN_ID|TXN|NUMBER]",
		Short:   "Tell the story of an actor, a plan or a transaction, with arguments and messages",
		Example: "plangate transcript show plan-3f9a1c2e",
		Args:    arguments(0, 1),
		RunE: a.direct(func(s *session, args []string) error {
			entries, err := s.transcriptAbout(optional(args), request)
			if err != nil {
				return err
			}
			return s.printEntries(entries, s.style.Transcript)
		}),
	}
	addTranscriptFlags(cmd, &request)
	return cmd
}

// transcript reads entries. Here --actor selects whose they are.
func (s *session) transcript(request engine.TranscriptRequest) ([]transcripts.Entry, error) {
	request.Actor = s.actor
	s.caller.Actor = osUser()
	return s.engine.Transcript(s.ctx, s.caller, request)
}

// transcriptAbout reads the entries that name a subject, if one is given. The limit counts only those.
func (s *session) transcriptAbout(subject string, request engine.TranscriptRequest) ([]transcripts.Entry, error) {
	if subject == "" {
		return s.transcript(request)
	}
	limit := request.Limit
	request.Limit = 0
	entries, err := s.transcript(request)
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(e transcripts.Entry) bool {
		return !slices.Contains([]string{e.Actor, e.PlanID, e.Txn, strconv.FormatUint(e.Seq, 10)}, subject)
	})
	if len(entries) == 0 {
		return nil, engine.NewError(engine.NotFound, `Run "plangate transcript list" to see what there is.`,
			fmt.Sprintf("the transcript has nothing about %q", subject))
	}
	if limit > 0 {
		entries = entries[max(len(entries)-limit, 0):]
	}
	return entries, nil
}

// printEntries prints JSON Lines under --json.
func (s *session) printEntries(entries []transcripts.Entry, text func([]transcripts.Entry) string) error {
	if !s.json {
		return s.print(text(entries))
	}
	for _, entry := range entries {
		if err := s.printJSONLine(entry); err != nil {
			return err
		}
	}
	return nil
}

func (a *app) transcriptVerifyCommand() *cobra.Command {
	var kept string
	cmd := &cobra.Command{
		Use:     "verify",
		Short:   "Check that no entry was altered or removed, and print the head",
		Example: "plangate transcript verify --head \"$(cat /safe/head)\"",
		Args:    arguments(0, 0),
		RunE: a.direct(func(s *session, _ []string) error {
			return s.verifyTranscript(kept)
		}),
	}
	cmd.Flags().StringVar(&kept, "head", "",
		"also check that the chain passes through `HEAD`, kept from an earlier run")
	return cmd
}

func (s *session) verifyTranscript(kept string) error {
	// This comes first, since it adds the entries for gaps that had none.
	gaps, err := s.engine.TranscriptGaps(s.ctx, s.caller)
	if err != nil {
		return err
	}
	head, err := s.engine.VerifyTranscript(s.ctx, s.caller, kept)
	if err != nil {
		return err
	}
	data := struct {
		Entries uint64                 `json:"entries"`
		Head    string                 `json:"head"`
		Gaps    []engine.TranscriptGap `json:"gaps,omitempty"`
	}{head.Seq, head.String(), gaps}
	return s.result(data, render.Verified(head, gaps))
}
