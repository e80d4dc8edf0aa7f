// Package review arranges a plan for the person who must judge it. The terminal, Markdown, the web page and
// the tools' results are all forms of this one model.
//
// It has one rule: it may fold what is the same, and never what differs. Every row that is left out is either
// the same before and after, or the same as a row that is shown for another change. Only a value that goes away
// whole, with its object or for one that is not known yet, is named by its beginning.
//
// The package is pure. It sees only the plan's document, in which secrets are already masked.
package review
