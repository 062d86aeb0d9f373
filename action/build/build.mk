$(eval $(call helper,wrapper,action/build/project/wrapper))
