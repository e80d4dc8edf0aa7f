package systemtest

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/plangate/plangate/engine"
)

// crowdVariable makes the test binary play the actors of one process.
const crowdVariable = "PLANGATE_TEST_CROWD"

const (
	crowdProcesses   = 8
	actorsPerProcess = 4
	sharedNodes      = 3
	turns            = 6
)

type crowdJob struct {
	Options engine.Options
	Process int
}

// step is one atomic act on one node, with the times between which it happened.
// An admitted apply makes two: a lock and an unlock.
type step struct {
	Actor, Node, Act string
	// Outcome is "ok", "nothing" for a release of nothing, or the name of an error.
	Outcome, Message string
	Call, Return     int64
	// PlanCall and PlanReturn are, for a lock, the times of its plan.
	PlanCall, PlanReturn int64
}

func now() int64 { return time.Now().UnixNano() }

// runCrowd starts when stdin closes, and prints its actors' steps.
func runCrowd(encoded string) int {
	var job crowdJob
	err := json.Unmarshal([]byte(encoded), &job)
	if err != nil {
		panic(err)
	}
	e, err := engine.Open(job.Options)
	if err != nil {
		panic(err)
	}
	defer e.Close(context.Background())
	_, _ = os.Stdin.Read(make([]byte, 1))

	histories := make([][]step, actorsPerProcess)
	var all sync.WaitGroup
	for i := range histories {
		number := job.Process*actorsPerProcess + i
		a := &actor{engine: e, caller: engine.Caller{Actor: fmt.Sprint("actor", number), Direct: true}}
		all.Go(func() { histories[i] = a.play(number) })
	}
	all.Wait()
	if json.NewEncoder(os.Stdout).Encode(slices.Concat(histories...)) != nil {
		return 1
	}
	return 0
}

type actor struct {
	engine  *engine.Engine
	caller  engine.Caller
	history []step
}

func (a *actor) play(number int) []step {
	random := rand.New(rand.NewPCG(7, uint64(number)))
	for range turns {
		shared := random.IntN(sharedNodes)
		node := fmt.Sprintf("shared[%d]", shared)
		if random.IntN(4) == 0 {
			node = fmt.Sprintf("own[%d]", number)
		}
		// Were every node reserved now and then, few applies would get as far as the locks.
		reserving := shared == 0 && random.IntN(3) == 0
		if reserving {
			a.reserve(node)
		}
		if random.IntN(5) > 0 {
			a.planAndApply(node)
		}
		if reserving {
			a.release(node)
		}
	}
	return a.history
}

func (a *actor) note(s step, err error) step {
	s.Actor, s.Return = a.caller.Actor, now()
	if err != nil {
		s.Outcome, s.Message = string(engine.AsError(err, "unnamed").Name), err.Error()
	} else if s.Outcome == "" {
		s.Outcome = "ok"
	}
	a.history = append(a.history, s)
	return s
}

func (a *actor) reserve(node string) {
	s := step{Node: node, Act: "reserve", Call: now()}
	_, err := a.engine.Reserve(context.Background(), a.caller, engine.ReserveRequest{Addrs: []string{node}})
	a.note(s, err)
}

func (a *actor) release(node string) {
	s := step{Node: node, Act: "release", Call: now()}
	released, err := a.engine.Release(context.Background(), a.caller, []string{node})
	if len(released) == 0 {
		s.Outcome = "nothing"
	}
	a.note(s, err)
}

func (a *actor) planAndApply(node string) {
	planned := step{Node: node, Act: "plan", Call: now()}
	doc, err := a.engine.Plan(context.Background(), a.caller, engine.PlanRequest{Only: []string{node}, Replace: []string{node}})
	if planned = a.note(planned, err); err != nil {
		return
	}
	// While the provider works, the lock is certainly held.
	var working []int64
	caller := a.caller
	caller.Progress = func(event engine.Event) {
		if event.Kind == engine.EventCreate || event.Kind == engine.EventDestroy {
			working = append(working, event.Time.UnixNano())
		}
	}
	lock := step{Node: node, Act: "lock", Call: now(), PlanCall: planned.Call, PlanReturn: planned.Return}
	_, err = a.engine.Apply(context.Background(), caller, engine.ApplyRequest{PlanID: doc.PlanID})
	if a.note(lock, err); err == nil {
		a.history[len(a.history)-1].Return = slices.Min(working)
		a.note(step{Node: node, Act: "unlock", Call: slices.Max(working)}, nil)
	}
}
