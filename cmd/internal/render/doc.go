// Package render writes the engine's results for people: as terminal text, Markdown or Mermaid.
//
// Addresses, values, reasons and names come from agents and providers. Whatever they
// hold stays text: it cannot move the cursor, forge a line or become markup.
package render
