$(eval $(call helper,init,action/sandbox/init))
