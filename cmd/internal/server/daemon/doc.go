// Package daemon is the shared server: it holds the state and the credentials, and gives its
// clients only the tools. It listens, learns from each connection who the actor is, and hands
// the connection to package rpc or mcp.
package daemon
