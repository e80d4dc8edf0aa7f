package main

import "fmt"

// figure names one measurement: some work of one tool on one estate.
type figure struct {
	subject
	work work
	tool tool
}

// results holds the figures that have been measured.
type results map[figure]sample

// subject is an estate to measure: a shape at a size.
type subject struct {
	shape     string
	resources int
}

func (s subject) String() string { return fmt.Sprintf("%s, %d resources", s.shape, s.resources) }

// tool is OpenTofu, or plangate in one of its languages.
type tool string

const (
	inCUE    tool = "CUE"
	inHCL    tool = "HCL"
	openTofu tool = "OpenTofu"
)

// work is something that a tool is measured at. Its text heads its line in the table of a trial.
type work string

const (
	firstPlan  work = "First plan"
	firstApply work = "First plan and apply"
	// coldPlan is plan -refresh=false for OpenTofu.
	coldPlan work = "Cold plan, no change"
	// drift is plan -refresh-only for OpenTofu.
	drift           work = "Drift over everything"
	stateImport     work = "Import of OpenTofu's state, against its cold plan"
	planAfterImport work = "First plan after the import, against its drift"
	// warmPlan is an ordinary plan for OpenTofu, which has nothing to keep warm.
	warmPlan work = "Warm plan after one edit"
	// targetedPlan is only OpenTofu's, and commandPlan only plangate's.
	targetedPlan work = "The same, against plan -target"
	commandPlan  work = "Command-line plan after one edit"
	applyEdit    work = "Apply of that plan"
	listFew      work = "list-plans with a tenth as many waiting"
	listMany     work = "list-plans with many waiting"
	// peak is the most memory of any other work in the trial.
	peak work = "Peak memory"

	encryption work = "Warm plan on an encrypted state"
	trouble    work = "Warm plan beside other actors' trouble"
)
