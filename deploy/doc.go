// Package deploy holds files for running and watching Stride, and the tests that keep
// them true to the binary. docs/deploying.md says how to use them.
package deploy
