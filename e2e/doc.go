// Package e2e tests statemig against real servers, which the tests start on
// 127.0.0.1. They need the build tag "servers"; see make/pipelines.mk.
package e2e
