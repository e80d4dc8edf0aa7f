// Package tools is the catalogue that every door serves: MCP, JSON-RPC and the daemon.
//
// A tool is one file, which holds its input type, its result type, its description and its
// handler. [Toolbox.Call] checks the arguments, runs the engine's use case, and fits the
// result into the size limit. The engine authorises and transcribes.
//
// The files that are no tool are:
//
//   - catalogue.go, which lists the tools, and guide.go
//   - toolbox.go and limits.go, which run them
//   - works.go and joining.go, which keep a long call going so that its retry can join it
//   - argument*.go, specification.go and jsonschema.go, for what comes in
//   - page*.go, for what goes out
//
// A result that outgrows the limit is paged, and gives next_cursor. Nothing is dropped silently:
// an attribute value that was cut short becomes {"$cut": true, "bytes": N, "start": "…"},
// and every other shortened list or text is named in the result's "cut" member.
package tools
