package engine_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/plangate/plangate/engine"
)

// The program's main, like this package's TestMain, must begin with engine.RunChildProcess().

// admin is a person with direct access to the state.
var admin = engine.Caller{Actor: "admin", Direct: true}

// openExample opens an engine on a new root that holds the example specification.
func openExample(ctx context.Context) (e *engine.Engine, done func()) {
	root, err := os.MkdirTemp("", "estate")
	if err != nil {
		log.Panic(err)
	}
	e, err = engine.Open(engine.Options{Root: root, Home: filepath.Join(root, ".providers")})
	if err != nil {
		log.Panic(err)
	}
	if _, err := e.Init(ctx, admin, engine.InitRequest{Example: true}); err != nil {
		log.Panic(err)
	}
	return e, func() {
		if err := errors.Join(e.Close(ctx), os.RemoveAll(root)); err != nil {
			log.Panic(err)
		}
	}
}

// applyAll plans whatever is pending, and applies it.
func applyAll(ctx context.Context, e *engine.Engine) {
	plan, err := e.Plan(ctx, admin, engine.PlanRequest{})
	if err != nil {
		log.Panic(err)
	}
	result, err := e.Apply(ctx, admin, engine.ApplyRequest{PlanID: plan.PlanID})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(result.Added, "added")
}

func Example() {
	ctx := context.Background()
	e, done := openExample(ctx)
	defer done()

	applyAll(ctx, e)
	plan, err := e.Plan(ctx, admin, engine.PlanRequest{})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println("the next plan is", plan.Status)
	// Output:
	// 3 added
	// the next plan is empty
}

func ExampleEngine_Approve() {
	ctx := context.Background()
	e, done := openExample(ctx)
	defer done()
	applyAll(ctx, e)

	// A caller that is not Direct needs approval, unless a policy says otherwise.
	bot := engine.Caller{Actor: "bot"}
	edit := engine.TextEdit{Path: "main.cue", Old: "api: 8080", New: "api: 9090"}
	plan, err := e.Plan(ctx, bot, engine.PlanRequest{Inputs: engine.Inputs{Edits: []engine.TextEdit{edit}}})
	if err != nil {
		log.Panic(err)
	}
	_, err = e.Apply(ctx, bot, engine.ApplyRequest{PlanID: plan.PlanID})
	if refusal, ok := errors.AsType[*engine.Error](err); ok {
		fmt.Println(refusal.Name)
	}

	// An approval is made from the review, so that it covers what the person saw. With no signer it is unsigned.
	review, err := e.Review(ctx, admin, plan.PlanID)
	if err != nil {
		log.Panic(err)
	}
	approval, err := review.Approval(time.Hour, nil)
	if err != nil {
		log.Panic(err)
	}
	if _, err := e.Approve(ctx, admin, approval); err != nil {
		log.Panic(err)
	}

	result, err := e.Apply(ctx, bot, engine.ApplyRequest{PlanID: plan.PlanID})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(result.Changed, "changed")
	// Output:
	// 3 added
	// approval_required
	// 1 changed
}

func ExampleEngine_Drift() {
	ctx := context.Background()
	e, done := openExample(ctx)
	defer done()
	applyAll(ctx, e)

	if err := os.Remove(filepath.Join(e.Root(), "out", "web.conf")); err != nil {
		log.Panic(err)
	}
	report, err := e.Drift(ctx, admin, engine.DriftRequest{})
	if err != nil {
		log.Panic(err)
	}
	for _, drifted := range report.Drifted {
		fmt.Println(drifted.Addr, "is gone:", drifted.Gone)
	}
	// Output:
	// 3 added
	// conf.web is gone: true
}
