package quickjs

// Allocated returns the bytes in the VM's heap.
func (vm *VM) Allocated() int { return vm.heap.used }
