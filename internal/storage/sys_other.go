//go:build !linux

package storage

func dropCache(uintptr) {}

func copyFileRange(uintptr, uintptr, int64, int) int64 { return 0 }
