// Package outline finds the blocks and arguments of an HCL file, and what each mentions, without parsing it.
//
// The server needs that much of files that a caller proposes, before any worker has seen them. HCL's parser is
// recursive, so a file of a million parentheses would end the process. Its lexer is not, and nor is this package.
// An outline of a file that does not parse means little, and no plan is ever made from such a file.
package outline
