$(eval $(call helper,wrapper,action/builder/wrapper))
