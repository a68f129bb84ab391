//go:build !linux

package storage

func startWriteback(uintptr, int64, int64) {}

func copyFileRange(uintptr, uintptr, int64, int) int64 { return 0 }
