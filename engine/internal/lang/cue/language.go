package cue

import (
	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/cue/cuefiles"
)

// Language is the front end for CUE.
type Language struct{ cuefiles.Layout }

// NewEvaluator returns an *Evaluator.
func (Language) NewEvaluator(limits lang.Limits) lang.ClosableEvaluator { return NewEvaluator(limits) }
