$(eval $(call helper,syntax,action/patch/syntax,$$(LIBCLANG)))
