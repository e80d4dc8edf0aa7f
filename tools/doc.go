// Package tools is the catalogue that every door serves: MCP, JSON-RPC and the daemon.
//
// A tool is one file, which holds its input type, its result type, its description and its
// handler. [Toolbox.Call] checks the arguments, runs the engine's use case, and fits the
// result into the size limit. The engine authorises and transcribes.
//
// A result that outgrows the limit is paged, and gives next_cursor. Nothing is dropped silently:
// an attribute value that was cut short becomes {"$cut": true, "bytes": N, "start": "…"},
// and every other shortened list or text is named in the result's "cut" member.
package tools
