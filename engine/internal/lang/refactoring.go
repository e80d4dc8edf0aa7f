package lang

import (
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
)

// Refactoring is what a source says about records that are not, or no longer, at the address of a node.
// A language whose nodes each name their own old address, in Node.From, leaves it empty.
type Refactoring struct {
	Moves   []Move
	Removed []Removal
	// Blocks describes each managed resource and module call, whether or not it has instances,
	// by its address without keys.
	Blocks map[addr.Addr]Block
}

// Move is a moved block. It holds in every instance of its module.
type Move struct {
	// Module is the path of the module that has the block, without keys: module.a.module.b, or "" for the root.
	Module addr.Addr
	// From and To are as written, and so relative to Module.
	From, To addr.Addr
	Pos      fault.Position
}

// Removal is a removed block.
type Removal struct {
	// Block is the resource or module call, from the root and without keys.
	Block addr.Addr
	// Destroy is false if the objects are to be forgotten, and left as they are.
	Destroy bool
	Pos     fault.Position
}

// Block is what holds for all instances of a resource or module call, even those that are no longer declared.
type Block struct {
	Repetition Repetition
	Pos        fault.Position
	// PreventDestroy and Keep are as in Lifecycle.
	PreventDestroy, Keep bool
}

// Repetition says what keys the instances of a block have.
type Repetition int

// The repetitions.
const (
	Single Repetition = iota
	Count
	ForEach
)
